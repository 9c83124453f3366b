// The state after any entry, found from the changes alone, one key at a time.

class States {
  constructor(entries) {
    this.changes = new Map();
    for (const { index, changes } of entries) {
      for (const [operation, key, data] of changes) {
        listAt(this.changes, key).push({ index, operation, operand: decode(data) });
      }
    }
  }

  countAt(key, index) {
    return countUpTo(this.changes.get(key) ?? [], index, (change) => change.index);
  }

  /** The last change of `key` up to the entry at `index`. */
  lastChange(key, index) {
    return this.changes.get(key)?.[this.countAt(key, index) - 1];
  }

  has(key, index) {
    return (this.lastChange(key, index)?.operation ?? "delete") !== "delete";
  }

  keysAt(index) {
    return [...this.changes.keys()].filter((key) => this.has(key, index));
  }

  /** The value of `key` after the entry at `index`, or undefined if there is none. */
  valueAt(key, index) {
    if (!this.has(key, index)) return undefined;
    const changes = this.changes.get(key).slice(0, this.countAt(key, index));
    const [first, ...rest] = changes.slice(changes.findLastIndex((it) => it.operation === "set"));
    if (typeof first.operand === "string")
      return first.operand + rest.map((it) => it.operand).join("");
    const draft = new Draft(first.operand);
    for (const { operation, operand } of rest) {
      if (operation === "extend") draft.extend(Array.isArray(operand) ? operand : [operand]);
      else if (Array.isArray(operand)) for (const edit of operand) draft.edit(...edit);
    }
    return draft.root[0];
  }
}

const EDITS = {
  splice(list, start, stop, items) {
    const tail = list.splice(start).slice(stop - start);
    for (const item of [...items, ...tail]) list.push(item);
  },
  update({ parts }, added, removed) {
    EDITS.fields({ parts }, added);
    for (const key of removed) parts.delete(keyOf(key));
  },
  members: (set, added, removed) => EDITS.update(set, members("set", added), removed),
  fields: ({ parts }, changed) => changed.parts.forEach((value, key) => parts.set(key, value)),
};

/** A value under edit. A part is copied when it is first reached, so that no other step sees it. */
class Draft {
  constructor(value) {
    this.root = [value];
    this.own = new Set();
  }

  extend(items) {
    const list = this.reach(this.root, 0);
    for (const item of items) list?.push(item);
  }

  edit(path, kind, ...operands) {
    let target = this.root;
    for (const place of [0, ...path]) target &&= this.reach(target, place);
    if (target) EDITS[kind](target, ...operands);
  }

  /** Nothing, if the way leads into a placeholder. */
  reach(holder, place) {
    const part = holder.parts ? holder.parts.get(keyOf(place)) : holder[place];
    if (this.own.has(part)) return part;
    const copy = Array.isArray(part)
      ? [...part]
      : part?.parts && { ...part, parts: new Map(part.parts) };
    if (!copy) return undefined;
    this.own.add(copy);
    if (holder.parts) holder.parts.set(keyOf(place), copy);
    else holder[place] = copy;
    return copy;
  }
}

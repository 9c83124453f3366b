// What differs between two values, down to the smallest parts.

const compared = new WeakMap();

function equal(a, b) {
  if (a === b) return true;
  if (!(a instanceof Object && b instanceof Object) || a.type !== b.type || a.text !== b.text) {
    return false;
  }
  // A part may occur many times over in one value, and is compared once.
  if (compared.get(a) === b) return true;
  const [left, right] = [a, b].map((value) =>
    Array.isArray(value) ? value : [...(value.parts ?? [])],
  );
  const alike = left.length === right.length && left.every((part, i) => equal(part, right[i]));
  if (alike) compared.set(a, b);
  return alike;
}

const MOST_DIFFERENCES = 200;

/** Each place that differs, as {path, before, after}. What is absent is undefined. */
function differences(path, before, after) {
  const found = [];
  for (const difference of walk(path, before, after)) {
    if (found.push(difference) > MOST_DIFFERENCES) return [{ path, before, after }];
  }
  return found;
}

function* walk(path, before, after) {
  if (equal(before, after)) return;
  if (Array.isArray(before) && Array.isArray(after)) {
    yield* walkLists(path, before, after);
  } else if (before?.naming && before.naming === after?.naming && before.type === after.type) {
    const [old, now] = [before.parts, after.parts];
    for (const key of new Set([...old.keys(), ...now.keys()])) {
      const place = before.naming === "fields" ? `${path}.${key}` : `${path}[${spellingOf(key)}]`;
      yield* walk(place, old.get(key), now.get(key));
    }
  } else {
    yield { path, before, after };
  }
}

function* walkLists(path, before, after) {
  const dropped = after.length ? before.indexOf(after[0]) : 0;
  if (dropped > 0 && before.slice(dropped).every((item, index) => equal(item, after[index]))) {
    // A window that has slid on.
    for (let i = 0; i < dropped; i++) yield { path: `${path}[${i}]`, before: before[i] };
    before = before.slice(dropped);
  }
  const [start, end] = commonEnds(before, after, equal);
  const [old, now] = [before, after].map((list) => list.slice(start, list.length - end));
  const at = (offset) => `${path}[${start + offset}]`;
  if (old.length === now.length) {
    for (const [offset, item] of now.entries()) yield* walk(at(offset), old[offset], item);
    return;
  }
  for (const [offset, item] of old.entries()) yield { path: at(offset), before: item };
  for (const [offset, item] of now.entries()) yield { path: at(offset), after: item };
}

/** How many items two sequences share at their start, and how many more at their end. */
function commonEnds(a, b, same) {
  const most = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < most && same(a[start], b[start])) start++;
  while (start + end < most && same(a.at(-1 - end), b.at(-1 - end))) end++;
  return [start, end];
}

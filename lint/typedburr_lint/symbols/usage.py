"""Every use of one key or one action: those that the analysis knows, and those in the syntax."""

import ast
import keyword
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from typedburr.analysis.conditions import split_keyword
from typedburr.analysis.import_statements import imported_by
from typedburr.analysis.project import Module
from typedburr_lint.symbols import spelling
from typedburr_lint.symbols.action_search import ActionSearch
from typedburr_lint.symbols.grouping import Meaning
from typedburr_lint.symbols.key_search import KeySearch
from typedburr_lint.symbols.mentions import Mentions, Obstacle, Place, Role, Word
from typedburr_lint.symbols.scopes import Scopes
from typedburr_lint.symbols.sightings import Verdict


class Usage:
    """``with_text`` gives the modules that have a text. ``project`` is all that is mentioned."""

    def __init__(
        self,
        meaning: Meaning,
        with_text: Callable[[str], Sequence[Module]],
        project: Sequence[Mentions],
    ) -> None:
        self._meaning, self._project = meaning, project
        word, group = meaning.word, meaning.group
        search = KeySearch if word.kind == "key" else ActionSearch
        with_word = cache(lambda text: [Scopes(each, text) for each in with_text(text)])
        self._search = search(meaning, with_word)
        self.spellings = {each.spelling for each in group.mentions if each.spelling}
        """What a rename replaces."""
        self.places = {each.place for each in group.mentions}
        self.obstacles = list(meaning.obstacles)
        self.unrelated: list[Place] = []
        """The same name, where nothing suggests that it means the same."""
        for mention in group.mentions:
            if mention.spelling is None and mention.role is not Role.DEFINITION:
                self._doubt(mention.place, "the name is not spelt out")
        if word.kind == "action" and not group.having(Role.REGISTRATION):
            self._doubt(group.mentions[0].place, "no graph is known to have this action")
        homes = {each.path for each in self.spellings}
        for place in _lost_imports(with_word(word.text), homes):
            self._doubt(place, "this import is not found: add its folder to the setting src")
        known = self._spellings_of(word)
        of_other_kind = self._spellings_of(
            Word("action" if word.kind == "key" else "key", word.text)
        )
        for place, verdict in dict.fromkeys(self._search.sightings()):
            if place in known:
                continue
            if verdict is Verdict.SAME or (verdict is Verdict.SAME_KIND and meaning.is_sole):
                self.spellings.add(place)
            elif verdict is Verdict.UNRELATED:
                self.unrelated += [] if place in of_other_kind else [place]
            else:
                self._doubt(place, f"it may or may not be this {word.kind}")
        self.places |= self.spellings

    def _spellings_of(self, word: Word) -> set[Place | None]:
        return {each.spelling for module in self._project for each in module.by_word.get(word, ())}

    def _doubt(self, place: Place, reason: str) -> None:
        self.obstacles.append(Obstacle(self._meaning.word.kind, place, (), reason))

    def objection_to(self, name: str) -> str | None:
        """Why the key or the action cannot be called so."""
        kind, group = self._meaning.word.kind, self._meaning.group
        if not name.isidentifier() or unicodedata.normalize("NFKC", name) != name:
            return "it is not a Python name"
        if keyword.iskeyword(name):
            return "it is one of Python's keywords"
        if name.startswith("_" if group.having(Role.FIELD) else "__"):
            return "it starts with an underscore"
        if kind == "key" and split_keyword(name)[0] != name:
            return "when() would take its end for an operator"
        if self._is_taken(Word(kind, name)):
            return f"there is such {'a key' if kind == 'key' else 'an action'} already"
        if isinstance(self._search, KeySearch):
            return "the model has that name already" if name in self._search.members() else None
        return (
            "its function would clash with a variable" if self._search.is_hidden_by(name) else None
        )

    def _is_taken(self, word: Word) -> bool:
        """An unknown name that is merely used, such as a typo, is not taken."""
        owners = {each for each in self._meaning.group.owners if each.kind != "member"}
        for module in self._project:
            mentions = module.by_word.get(word, ())
            ties = [m.owners for m in mentions if word.kind == "key" or m.role is Role.REGISTRATION]
            if any(not owners.isdisjoint(tie) for tie in (*ties, *module.links.get(word, ()))):
                return True
        return False


def _lost_imports(modules: Sequence[Scopes], homes: set[str]) -> Iterator[Place]:
    """Of a package with a file in ``homes``, from another project, as in a monorepo."""
    sources = (each.module.source for each in modules)
    packages = {each.module.partition(".")[0] for each in sources if each.path in homes}
    for scopes in modules:
        module = scopes.module
        for node in (n for n in scopes.nodes if isinstance(n, (ast.Import, ast.ImportFrom))):
            for imported in imported_by(node, module):
                package = imported.module.partition(".")[0]
                names = package, imported.module, imported.path
                if package in packages and not any(module.project.source(n, module) for n in names):
                    yield spelling.place_of(scopes.site(node))

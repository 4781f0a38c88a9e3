"""The patch database: example textures on a head model, and the patches that they are cut into."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.examples import Examples
from facetex.database.overlaps import OverlapTerms, overlap_terms
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.mesh.mesh import interpolation
from facetex.mesh.segmentation import Patches, segment


@dataclass(frozen=True, eq=False)
class Shot:
    """One photo that an example was made from, and the packed fit on it."""

    name: str
    packed_fit: np.ndarray


@dataclass(frozen=True, eq=False)
class Entry:
    """What is known of one stored texture. ``digest`` identifies the files that it came from."""

    subject: str
    lighting: str = "ambient"
    facial_hair: bool = False
    shots: tuple[Shot, ...] = ()
    digest: str = ""


@dataclass(frozen=True, eq=False)
class Layout:
    """Every stored example, a segmentation, and what is precomputed for them on first use.

    ``validity`` ``(N, columns)`` marks the vertices that were seen and are not hair.
    """

    model: HeadModel
    examples: Examples
    validity: np.ndarray
    patch_count: int = 200
    overlap: float = 0.5
    symmetric: bool = True

    @cached_property
    def patches(self) -> Patches:
        """The mean head's overlapping patches (eq. 2 to 7), seeded at the eyes."""
        model, mirror = self.model, self.model.mirror if self.symmetric else None
        return segment(
            model.mesh, model.eyes, patches=self.patch_count, overlap=self.overlap, mirror=mirror
        )

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """``(F, M)``: equal shares for the patches that hold each sample."""
        members = self.patches.members.T.tocsr()
        shares = sparse.diags_array(1 / members.sum(axis=1)) @ members
        return self.model.mesh.upsampling @ shares

    @cached_property
    def feathering(self) -> sparse.csr_array:
        """``(F, M)``: each sample from its own patch, mixed only within a few edges of another."""
        mesh, owner = self.model.mesh, self.patches.owner
        shares = interpolation(owner[:, None], np.ones((len(owner), 1)), len(self.patches.centres))
        for _ in range(3):
            shares = mesh.adjacency @ shares
        return mesh.upsampling @ (sparse.diags_array(1 / shares.sum(axis=1)) @ shares)

    @cached_property
    def terms(self) -> OverlapTerms:
        """The terms of each pair of neighbouring patches."""
        return overlap_terms(self.examples, self.patches.overlaps)

    @cached_property
    def mirror_edges(self) -> np.ndarray:
        """Each patch with its mirror patch, once; a midline patch with itself."""
        if (mirror := self.patches.mirror) is None:
            raise InputError("symmetry needs a symmetric segmentation; set symmetry=0")
        first = np.flatnonzero(np.arange(len(mirror)) <= mirror)
        return np.stack([first, mirror[first]], axis=1)

    @cached_property
    def mirror_terms(self) -> OverlapTerms:
        """The terms of each pair in `mirror_edges`."""
        regions = self.patches.members[self.mirror_edges[:, 0]]
        return overlap_terms(self.examples, regions, mirror=self.model.mirror)

    @cached_property
    def invalid_counts(self) -> np.ndarray:
        """``(M, K)``: how many of each patch's vertices are invalid in each example."""
        members = self.patches.members
        sides = (
            [members] if self.examples.mirror is None else [members, members[:, self.model.mirror]]
        )
        return np.hstack([side @ ~self.validity for side in sides])


@dataclass(frozen=True, eq=False)
class Database:
    """Example faces in correspondence on one head model.

    The ``layout`` holds a texture for each of ``entries``. Only those that are ``active`` take
    part, and subsets share the layout, so leaving a subject out costs nothing.
    """

    name: str
    layout: Layout
    entries: tuple[Entry, ...]
    active: np.ndarray = field(repr=False)

    @classmethod
    def of(
        cls,
        name: str,
        model: HeadModel,
        entries: tuple[Entry, ...],
        textures: np.ndarray,
        validity: np.ndarray,
        *,
        mirrored: bool = True,
    ) -> Database:
        """A database of ``(F, 3, entries)`` 8-bit textures, and their mirror images if asked."""
        active, textures = np.arange(len(entries)), np.ascontiguousarray(textures).view()
        textures.flags.writeable = False
        examples = Examples(textures, active, model.sample_mirror if mirrored else None)
        return cls(name, Layout(model, examples, validity), entries, active)

    def __repr__(self) -> str:
        return (
            f"Database({self.name!r}: {len(self.subjects)} subjects, {len(self)} examples, "
            f"{self.layout.patch_count} patches on the {self.model.name} head)"
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from facetex.widgets.display import database_bundle

        return database_bundle(self)

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def model(self) -> HeadModel:
        """The head that the textures lie on."""
        return self.layout.model

    @property
    def patches(self) -> Patches:
        """The segmentation."""
        return self.layout.patches

    @cached_property
    def examples(self) -> Examples:
        """The active textures, numbered by label."""
        return replace(self.layout.examples, active=self.active)

    @property
    def subjects(self) -> list[str]:
        """The active subjects' names, each once."""
        return list(dict.fromkeys(self.entries[column].subject for column in self.active))

    def entry(self, label: int) -> Entry:
        """Where an example came from."""
        return self.entries[self.examples.columns[label]]

    def label(self, subject: str | int, lighting: str | None = None) -> int:
        """The label of a subject's first example, or of the one in this lighting."""
        subject = self._named(subject)
        for label, column in enumerate(self.active):
            entry = self.entries[column]
            if entry.subject == subject and lighting in (None, entry.lighting):
                return label
        raise InputError(
            f"{self.name} has no example of subject {subject}, lit {lighting or 'at all'}"
        )

    def fits(self, subject: str | int) -> dict[str, Fit]:
        """The fit on each of a subject's photos, by the photo's name, the most frontal first."""
        shots = self.entry(self.label(subject)).shots
        return {shot.name: Fit.unpack(self.model, shot.packed_fit) for shot in shots}

    @property
    def stored_labels(self) -> np.ndarray:
        """Each example's label in the layout's tables."""
        return self.examples.columns + len(self.entries) * self.examples.flipped

    def without(self, *subjects: str | int) -> Database:
        """The database less these subjects, in every lighting and mirror image."""
        gone = {self._named(subject) for subject in subjects}
        return self._keeping([entry.subject not in gone for entry in self.entries])

    def only(self, *subjects: str | int) -> Database:
        """The database with these subjects alone."""
        kept = {self._named(subject) for subject in subjects}
        return self._keeping([entry.subject in kept for entry in self.entries])

    def clean_shaven(self) -> Database:
        """The database less the subjects that are flagged for facial hair."""
        return self._keeping([not entry.facial_hair for entry in self.entries])

    def resegmented(
        self, *, patches: int = 200, overlap: float = 0.5, symmetric: bool = True
    ) -> Database:
        """The same examples cut into other patches."""
        layout = replace(self.layout, patch_count=patches, overlap=overlap, symmetric=symmetric)
        _ = layout.patches  # Bad parameters fail here, not at the first solve.
        return replace(self, layout=layout)

    def _keeping(self, keep: list[bool]) -> Database:
        active = self.active[np.array(keep)[self.active]]
        if not len(active):
            raise InputError(f"that leaves no example in the {self.name} database")
        return replace(self, active=active)

    def _named(self, subject: str | int) -> str:
        """A subject's stored name. The number 25 stands for "025", as papermill passes it so."""
        names = [entry.subject for entry in self.entries]
        if subject in names:
            return str(subject)
        if str(subject).isdecimal():
            alike = {name for name in names if name.isdecimal() and int(name) == int(subject)}
            if len(alike) == 1:
                return alike.pop()
        raise InputError(f"no subject {subject!r} in {self.name}; it has {names[0]} to {names[-1]}")

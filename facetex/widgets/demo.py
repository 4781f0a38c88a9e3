"""The demo's picture: real portraits, made small and rebuilt from that alone."""

from facetex.database.database import Database
from facetex.imaging.resample import degrade, enlarge
from facetex.tasks.super_resolve import super_resolve
from facetex.widgets.lessons.trial import PORTRAITS, public_portrait
from facetex.widgets.pictures import Figure, Picture

CREDIT = "Eileen Collins (NASA) and Grace Hopper (US Navy), in the public domain."


def portraits_rebuilt(database: Database) -> Figure:
    """Each public-domain portrait at two sizes: the input, three methods, and the truth."""
    pictures = []
    for name, factor in zip(PORTRAITS * 2, (4, 4, 8, 8), strict=True):
        truth, box = public_portrait(name)
        small = degrade(truth, factor)
        results = {"Bicubic": enlarge(small, 8)}
        for title, method in (("The patch paper", "paper"), ("Default", "default")):
            results[title] = super_resolve(small, database, scale=8, method=method).image
        pictures.append(Picture(small, f"A face of {box[2] / factor:.0f} px"))
        pictures += [Picture(image, title) for title, image in results.items()]
        pictures.append(Picture(truth, "Truth"))
    return Figure(pictures, columns=5, size=216, notes=[f"{CREDIT} Examples: {database.name}."])

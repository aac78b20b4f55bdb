"""Which measurements tell three wines apart, with no cutting into intervals?"""

from pathlib import Path

import roughcore as rc

wine = rc.read_table(Path(__file__).parent / "data" / "wine.csv")
reduct = rc.neighborhood.reduct(wine)
radius = reduct.parameters["radius"]
print(reduct)

print("\nAs its attributes are added:")
print(rc.neighborhood.attribute_chain(wine, reduct.order, radius=radius))

print("\nAs the radius grows:")
print(rc.neighborhood.radius_sweep(wine, reduct, radii=[radius * k for k in (0.5, 1, 2, 4)]))

"""Which traits tell the classes of animals apart?"""

from pathlib import Path

import roughcore as rc

zoo = rc.read_table(Path(__file__).parent / "data" / "zoo.csv")
print(zoo)
print("Core:", rc.classical.core(zoo))
print(rc.classical.shortest_reducts(zoo))

reducts = rc.classical.all_reducts(zoo)
print(f"Of all {len(reducts)} reducts, each trait is in:")
for trait, count in sorted(reducts.attribute_counts.items(), key=lambda item: -item[1]):
    print(f"  {trait:<10}{count:>3}")

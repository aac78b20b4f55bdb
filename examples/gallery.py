"""Draw the pictures of the documentation's page on plots, into gallery.png."""

from pathlib import Path

import numpy as np
from matplotlib import pyplot
from scipy.cluster.hierarchy import linkage

import roughcore as rc

DATA = Path(__file__).parent / "data"
wine, zoo = rc.read_table(DATA / "wine.csv"), rc.read_table(DATA / "zoo.csv")
ranking = rc.ranking.mcfs(wine, cutoff="two_means")
points = wine.to_frame()[["c1", "c7", "c10"]]
trees = linkage(points, "average"), linkage(points, "ward")
sweep = rc.neighborhood.radius_sweep(wine, ["c1", "c7", "c13"], radii=np.linspace(0, 0.6, 13))

figure, axes = pyplot.subplots(3, 3, figsize=(15, 11), layout="constrained")
rc.plot.ranking(ranking, ax=axes[0, 0])
rc.plot.convergence(ranking, ax=axes[0, 1])
rc.plot.interdependencies(ranking, top=20, ax=axes[0, 2])
rc.plot.reducts(rc.classical.all_reducts(zoo), ax=axes[1, 0])
rc.plot.profile(sweep, ax=axes[1, 1])
rc.plot.balls(rc.balls.granular_balls(wine, ["c1", "c7"]), wine, ax=axes[1, 2])
rc.plot.tanglegram(*trees, titles=("average", "Ward"), ax=axes[2, 0])
rc.plot.layer_scores(*trees, ax=axes[2, 1])
predicted = rc.balls.granular_balls(wine, ["c1", "c10"]).predict(wine)
rc.plot.contingency(wine.y, predicted, titles=("Class", "Ball's label"), ax=axes[2, 2])
figure.savefig("gallery.png", dpi=100)
print("wrote gallery.png")

"""How well the automatic count, the automatic fuzziness, a grid search and each seeding do."""

import time
import warnings

import numpy as np
from scipy.spatial.distance import pdist
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale

from swarm_fcm import SEEDINGS, FuzzyCMeans, PointSet, best_fit, sweep

SEEDS = range(1000, 1100)  # nothing was tuned on these


def blobs(seed):
    """500 points in 2 to 8 unequal clusters, the nearest two 4 to 8 standard deviations apart."""
    rng = np.random.default_rng(seed)
    count, features = rng.integers(2, 9), rng.choice([1, 2, 2, 3, 5, 10])
    centres = rng.normal(size=(count, features)) if features > 1 else rng.uniform(1, 3, (count, 1)).cumsum(0)
    centres *= rng.uniform(4, 8) / pdist(centres).min()
    shares = rng.uniform(1, 3, count)
    return centres[rng.choice(count, 500, p=shares / shares.sum())] + rng.normal(size=(500, features)), count


def xie_beni_count(points):
    trials = sweep(PointSet(points), range(2, 11), [2.0], n_init=3)
    return min(trials, key=lambda trial: trial.validity.xie_beni).n_clusters


def report_counts():
    print(
        "| Table | Classes | Features | Count | Adjusted Rand index | Xie-Beni's count |\n" + "|---" * 6 + "|"
    )
    for name in ("iris", "wine", "breast_cancer"):
        table, classes = getattr(datasets, f"load_{name}")(return_X_y=True)
        for form, points in (("as given", table), ("standardised", scale(table))):
            model = FuzzyCMeans("auto", random_state=0).fit(points)
            agreement = adjusted_rand_score(classes, model.labels_)
            cells = (
                name,
                classes.max() + 1,
                form,
                model.n_clusters_,
                f"{agreement:.2f}",
                xie_beni_count(points),
            )
            print("|", " | ".join(map(str, cells)), "|")
    cases = [blobs(seed) for seed in SEEDS]
    right = sum(FuzzyCMeans("auto", random_state=0).fit(p).n_clusters_ == count for p, count in cases)
    by_index = sum(xie_beni_count(points) == count for points, count in cases)
    print(f"\nRight on {right} of {len(cases)} generated sets; Xie-Beni on {by_index}.\n")


def wide_blobs(seed):
    """600 points in 3 to 10 overlapping clusters, with 20 to 500 features."""
    rng = np.random.default_rng(seed)
    count, features = rng.integers(3, 11), rng.choice([20, 50, 100, 200, 500])
    centres = rng.normal(size=(count, features))
    classes = rng.integers(count, size=600)
    return (centres * rng.uniform(5, 9) / pdist(centres).min())[classes] + rng.normal(
        size=(600, features)
    ), classes


def report_fuzziness():
    models = {"default": FuzzyCMeans(), "m = 2": FuzzyCMeans(m=2), "k-means": KMeans()}
    tables = {
        "digits": [datasets.load_digits(return_X_y=True)] * 10,
        "wide": list(map(wide_blobs, SEEDS[:40])),
    }
    for table, cases in tables.items():
        for name, model in models.items():
            agreements = [
                adjusted_rand_score(
                    classes,
                    model.set_params(n_clusters=classes.max() + 1, random_state=seed).fit_predict(points),
                )
                for seed, (points, classes) in enumerate(cases)
            ]
            print(f"{table}, {name}: adjusted Rand index {np.mean(agreements):.2f}")


def report_grid_search():
    search = GridSearchCV(FuzzyCMeans(random_state=0), {"n_clusters": range(2, 11)}, cv=3)
    right = sum(search.fit(points).best_params_["n_clusters"] == count for points, count in map(blobs, SEEDS))
    print(f"A grid search finds the count on {right} of {len(SEEDS)} generated sets.\n")


def report_seedings():
    costs, seconds = np.empty((2, len(SEEDS), len(SEEDINGS)))
    for row, seed in enumerate(SEEDS):
        points, count = blobs(seed)
        data = PointSet((points - points.min(axis=0)) / np.ptp(points, axis=0).max())
        for column, init in enumerate(SEEDINGS):
            began = time.process_time()
            costs[row, column] = best_fit(data, count, init=init, seed=seed).objective
            seconds[row, column] = time.process_time() - began
    best = (costs < 1.001 * costs.min(axis=1, keepdims=True)).mean(axis=0)
    print("| Seeding | Reaches the best J | Seed and fit, ms |\n|---|---|---|")
    for init, share, taken in zip(SEEDINGS, best, np.median(seconds, axis=0), strict=True):
        print(f"| `{init}` | {100 * share:.0f} % | {1000 * taken:.1f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    report_counts()
    report_fuzziness()
    report_grid_search()
    report_seedings()

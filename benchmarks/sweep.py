"""Time every public analysis at three sizes, on one core: `uv run benchmarks/sweep.py [NAME...]`.

The sizes are a tenth of the usual one, the usual one, and ten times that. Each job makes fresh
inputs for a size factor, and returns the call to time.
"""

from timing import seconds  # isort: skip

import sys
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from tables import header, row

from ethocode import decoding, dynamics, encoding, information, learning, spikes

G = np.random.default_rng()


def labelled(trials, *shape):
    stimulus = np.arange(int(trials)) % 8
    return stimulus, G.poisson(2 * np.exp(G.normal(0, 0.3, (8, *shape)))[stimulus])


def words(k):
    stimulus, counts = labelled(800 * k, 6)
    return stimulus, 1 * (counts > 2)


def repeats(k):
    return 1 * (G.random((50, int(2000 * k))) < G.beta(0.5, 5, int(2000 * k)))


def series(k, usual=10_000):
    return dynamics.simulate.linear_noise(int(usual * k), [1.2, -0.5], rng=G)


def intervals(k):
    return dynamics.simulate.random_intervals(
        "cox", int(600 * k), dead_time=0.3, tick=0.05, depth=1, memory=5, rng=G
    )


def driven(k, usual=20_000):
    x = G.normal(size=(int(usual * k), 8))
    return x, G.poisson(np.exp(np.roll(x[:, 3], 2) / 2 - 1))


def bandit(k):
    size = int(30 * k) * 200
    choice = np.repeat(G.integers(2, size=size // 5), 5)
    return pd.DataFrame(
        {
            "subject": np.arange(size) // 200,
            "choice": choice,
            "reward": 1 * (G.random(size) < 0.3 + 0.4 * choice),
        }
    )


def fit(k, then, **options):
    table = bandit(k)
    return lambda: then(
        learning.fit(table, "delta", subject="subject", choice="choice", reward="reward", **options)
    )


def pictures(k):
    images = G.random((int(200 * k) + 10, 10, 10))
    voxels = images.reshape(-1, 100) @ G.normal(size=(100, 500)) + G.normal(size=(len(images), 500))
    return images[10:], voxels[10:], images[:10], voxels[:10]


def counts_job(change):
    return lambda k: partial(
        information.mutual_information, *change(*labelled(800 * k, 50, 10)), permutations=199
    )


JOBS = {
    "align": lambda k: partial(
        spikes.align,
        list(G.random((100, int(20_000 * k))).cumsum(axis=1) / 5),
        np.arange(int(1000 * k)) * 2.0,
    ),
    "entropy": lambda k: partial(information.entropy, G.poisson(1, (int(1000 * k), 256))),
    "mutual_information": counts_job(lambda s, x: (s, x)),
    "  text labels": counts_job(lambda s, x: (np.array([*"abcdefgh"], object)[s], x)),
    "  unequal trials": counts_job(lambda s, x: (s.clip(0, 3), x)),
    "  float32, strided": counts_job(lambda s, x: (s, np.asfortranarray(x, np.float32))),
    "  one very active unit": counts_job(
        lambda s, x: (s, x + (np.arange(50) == 0)[:, None] * G.poisson(5000, x.shape))
    ),
    "  heavy ties": counts_job(lambda s, x: (s, x // 6)),
    "  100 tiny calls": lambda k: (
        lambda d: lambda: [information.mutual_information(*d) for _ in range(int(100 * k))]
    )(labelled(80)),
    "  words": lambda k: partial(information.mutual_information, *words(k), 1, permutations=199),
    "  nsb": lambda k: partial(information.mutual_information, *words(k), 1, "nsb", 199),
    "specific_information": lambda k: partial(information.specific_information, *labelled(800 * k)),
    "breakdown": lambda k: partial(information.breakdown, *words(k), 1),
    "markov_bounds": lambda k: partial(information.markov_bounds, *words(k), 1),
    "trials_needed": lambda k: partial(information.trials_needed, *words(k), 1, margin=0.02),
    "code_indices": lambda k: partial(information.code_indices, *labelled(800 * k)),
    "rule_out_code": lambda k: partial(
        information.rule_out_code, *labelled(800 * k), G.integers(8, size=int(800 * k))
    ),
    "metric_information (pairs)": lambda k: partial(
        information.metric_information,
        np.arange(int(200 * k)) % 4,
        list(np.sort(G.random((int(200 * k), 8)))),
    ),
    "divergence": lambda k: partial(information.divergence, *G.poisson(9, (2, int(1000 * k))) + 1),
    "continuous_information": lambda k: partial(
        information.continuous_information, *G.normal(size=(2, int(20_000 * k)))
    ),
    "equal_population_bins": lambda k: partial(
        information.equal_population_bins, labelled(800 * k, 200)[1], 4
    ),
    "direct_rate": lambda k: partial(information.direct_rate, repeats(k), 0.01),
    "context_tree_rate": lambda k: partial(information.context_tree_rate, repeats(k), 0.01),
    "entropy_rate": lambda k: partial(information.entropy_rate, repeats(k).ravel()),
    "coherence_lower_bound": lambda k: partial(
        information.coherence_lower_bound, series(k, 2000), repeats(k), 0.01
    ),
    "coherence_upper_bound": lambda k: partial(information.coherence_upper_bound, repeats(k), 0.01),
    "decode": lambda k: partial(decoding.decode, *labelled(800 * k, 50, 10), permutations=99),
    "population_curve": lambda k: partial(decoding.population_curve, *labelled(800 * k, 50)),
    "decoded_share": lambda k: partial(decoding.decoded_share, *labelled(800 * k, 3)),
    "noise_correlation_effect": lambda k: partial(
        decoding.noise_correlation_effect, *labelled(800 * k, 50)
    ),
    "roc_area": lambda k: partial(decoding.roc_area, *G.poisson(3, (2, int(400 * k), 200))),
    "fisher_information": lambda k: partial(
        decoding.fisher_information, *G.poisson(3, (2, int(400 * k), 20))
    ),
    "detect_spikes": lambda k: partial(dynamics.detect_spikes, series(k, 36_000), 20),
    "smap (pairs)": lambda k: partial(dynamics.smap, series(k, 3000)),
    "simplex (pairs)": lambda k: partial(dynamics.simplex, series(k)),
    "nonlinearity": lambda k: partial(dynamics.nonlinearity, series(k, 3000), 19),
    "surrogates": lambda k: partial(dynamics.surrogates, series(k), 19),
    "choose_embedding": lambda k: partial(dynamics.choose_embedding, series(k)),
    "correlation_dimension (pairs)": lambda k: partial(dynamics.correlation_dimension, series(k)),
    "dfa": lambda k: partial(dynamics.dfa, series(k, 100_000)),
    "rms_fluctuation": lambda k: partial(dynamics.rms_fluctuation, series(k, 100_000)),
    "fit_power_law": lambda k: partial(dynamics.fit_power_law, np.exp(series(k)), resamples=100),
    "compare_tails": lambda k: (
        lambda x: partial(dynamics.compare_tails, x, dynamics.fit_power_law(x))
    )(np.exp(series(k))),
    "grip": lambda k: partial(dynamics.grip, intervals(k)),
    "fit_process": lambda k: partial(dynamics.fit_process, intervals(k), "cox"),
    "fit_receptive_field": lambda k: partial(
        encoding.fit_receptive_field, *driven(k), permutations=19
    ),
    "  ald": lambda k: partial(encoding.fit_receptive_field, *driven(k), prior="ald"),
    "  poisson with history": lambda k: partial(
        encoding.fit_receptive_field, *driven(k), noise="poisson", history=5
    ),
    "  kernel (cubic)": lambda k: partial(
        encoding.fit_receptive_field, *driven(k, 400), range(3), model="kernel"
    ),
    "fit_glm": lambda k: partial(encoding.fit_glm, *driven(k)),
    "spike_triggered_average": lambda k: partial(encoding.spike_triggered_average, *driven(k)),
    "spike_triggered_covariance": lambda k: partial(
        encoding.spike_triggered_covariance, *driven(k), range(5)
    ),
    "reconstruct_stimulus": lambda k: partial(encoding.reconstruct_stimulus, *driven(k), 0.01),
    "spectrogram": lambda k: partial(encoding.spectrogram, series(k, 10**6), 32_000),
    "gabor_pyramid": lambda k: partial(encoding.gabor_pyramid, G.random((int(100 * k), 64, 64))),
    "identify_images": lambda k: partial(encoding.identify_images, *pictures(k), voxels=200),
    "reconstruct_images": lambda k: partial(encoding.reconstruct_images, *pictures(k)),
    "simulate": lambda k: partial(
        learning.simulate, f"rand/{int(200 * k)}A+/{int(200 * k)}AB-", orders=200
    ),
    "actor_critic": lambda k: partial(learning.actor_critic, "maze", int(200 * k)),
    "fit, with intervals": lambda k: fit(k, lambda one: one.estimates),
    "  hierarchical": lambda k: fit(k, lambda one: one.estimates, pooling="hierarchical"),
    "compare": lambda k: fit(k, lambda one: learning.compare([one]), pooling="pooled"),
    "recover": lambda k: fit(k, lambda one: learning.recover([one], 3)),
}

if __name__ == "__main__":
    header("Function", "A tenth", "Usual", "Ten times", "Growth", "Peak MB at ten times")
    for name, job in JOBS.items():
        if len(sys.argv) > 1 and not any(wanted in name for wanted in sys.argv[1:]):
            continue
        job(0.1)()
        times = [seconds(job(factor), 0.2)[0] for factor in (0.1, 1, 10)]
        call = job(10)
        tracemalloc.start()
        call()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        row(
            name, *(f"{time:.2g} s" for time in times), f"{times[2] / times[1]:.1f}x", f"{peak:.0f}"
        )

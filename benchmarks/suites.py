"""Which races each suite runs, as (task, peers) pairs."""

import math

import numpy as np

from .contenders import CLARABEL, INTELEX, LINEAR_PEERS, SVC
from .datasets import TALL
from .race import Task

HARD_MARGIN, KERNEL, PATH = "Hard margin", "RBF kernel", "Path of 50 values of C"
HARD_MARGIN_SETS = {"mushrooms", "wdbc", "colon", "magic", "skin", "simulated tall"}
KERNEL_SETS = {"spambase, standardised", "magic, standardised", "usps", "a9a", "simulated wide"}


def linear(catalogue):
    for shape, dataset in catalogue:
        for C in 0.01, 1.0, 100.0:
            yield Task(shape, dataset, (C,)), LINEAR_PEERS


def hard(catalogue):
    for _, dataset in catalogue:
        if str(dataset) in HARD_MARGIN_SETS:
            yield Task(HARD_MARGIN, dataset, (math.inf,)), [CLARABEL]


def kernel(catalogue):
    for _, dataset in catalogue:
        for C in (1.0, 10.0) if str(dataset) in KERNEL_SETS else ():
            yield Task(KERNEL, dataset, (C,), "rbf"), [INTELEX, SVC]


def path(catalogue):
    for shape, dataset in catalogue:
        if shape == TALL and (dataset.standardised or dataset.file is None):
            yield Task(PATH, dataset, tuple(np.logspace(-2, 2, 50))), LINEAR_PEERS


RACES = {"linear": linear, "hard": hard, "kernel": kernel, "path": path}

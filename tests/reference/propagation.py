"""The propagation kernel, on whole distributions of labels.

Its bins are random, so the first half of this file draws the same numbers as the server does.
"""

import ctypes
import math
from collections import Counter

import numpy as np

MASK = (1 << 64) - 1
XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
XXH3.argtypes, XXH3.restype = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64], ctypes.c_uint64


def mix(bits):
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        bits &= MASK
        bits = (bits ^ bits >> shift) * factor
    return bits


def text_code(texts, of_edge):
    data = "\x1f".join(texts).encode()
    return XXH3(data, len(data), of_edge)


def arc_code(labels):
    if labels[:1] == ("part",):
        return MASK ^ arc_code(labels[1:])
    return text_code(labels, True) if labels not in ((), ("",)) else 0


def vertex_code(label, around, measurements):
    code = text_code(label[1], True) if isinstance(label, tuple) else text_code([str(label)], False)
    if label in ("", ("edge", ("",))) and not measurements:
        code += len(around)
    for leaving, arriving in (edge.type for edge in around.values()):
        missing, shown = (not leaving) + 2 * (not arriving), (arc_code(leaving), arc_code(arriving))
        code += mix(mix(mix(shown[0] + missing) + shown[1]) << 3 | missing | 4 * any(shown))
    return code & MASK


def uniform_numbers(seed):
    state = mix(seed)
    while True:
        state += 0x9E3779B97F4A7C15
        yield ((mix(state) >> 12) + 0.5) / 2**52


def cauchy(numbers):
    while True:
        x, y = next(numbers), 2 * next(numbers) - 1
        if x * x + y * y < 1:
            return y / x


def transitions(graph):
    matrix = np.zeros((len(graph["nodes"]),) * 2)
    for v, around in enumerate(graph["around"]):
        matrix[v, list(around)] = [edge.out_weight for edge in around.values()]
        matrix[v, v] += not matrix[v].any()
    return matrix / abs(matrix).sum(axis=1, keepdims=True)


def histograms(graph, spec):
    seed, matrix, levels = mix(spec.get("seed", 0) + 1), transitions(graph), []
    codes = list(map(vertex_code, graph["nodes"], graph["around"], graph["measurements"]))
    labels = {code: uniform_numbers(code ^ seed) for code in codes}
    shares = np.array([[code == label for label in labels] for code in codes], float)
    measurements = np.array(graph["measurements"], float)
    for level in range(spec.get("h", 3) + 1):
        numbers = uniform_numbers(seed + level)
        next(numbers)  # the server uses this one, and one after each offset, to hash with
        scaled = shares @ [cauchy(each) for each in labels.values()] if codes else np.zeros(0)
        columns = [scaled / spec.get("width", 0.01) + next(numbers)]
        for column in measurements.T:
            next(numbers)
            scale = cauchy(numbers) / spec.get("measurement_width", 4)
            columns.append(column * scale + next(numbers))
        bins = (enumerate(map(math.floor, row)) for row in zip(*columns, strict=True))
        levels.append(Counter(tuple(each for each in row if each[1]) for row in bins))
        shares, measurements = matrix @ shares, matrix @ measurements
    return levels

"""Fits a small network to a sine by gradient descent. It knows nothing of quern.

    python3 train.py LEARNING_RATE UNITS STEPS
"""
import math
import random
import sys
import time

rate, units, steps = float(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
random.seed(1)
net = [[random.gauss(0, 1), random.gauss(0, 2), random.gauss(0, 0.5)] for _ in range(units)]

for step in range(1, steps + 1):
    loss = 0.0
    for x in (random.uniform(-4, 4) for _ in range(64)):
        hidden = [math.tanh(weight * x + bias) for weight, bias, _ in net]
        error = sum(h * unit[2] for h, unit in zip(hidden, net)) - math.sin(x)
        loss += error * error / 64
        for h, unit in zip(hidden, net):
            slope = rate * error * unit[2] * (1 - h * h)
            unit[:] = unit[0] - slope * x, unit[1] - slope, unit[2] - rate * error * h
    if not loss < 100:
        sys.exit(f"diverged at step {step}")
    print(f"[{step}/{steps}] loss={loss:.4f}", flush=True)
    time.sleep(0.05)  # as if the data were large

"""Loops of the kinds that people write. The argument names one."""
import math, multiprocessing, sys, time


def steps(n=20, seconds=0.08):
    for step in range(n):
        time.sleep(seconds)
        yield step


def lines():
    with open("rows.txt") as rows:
        print(sum(math.log(int(word) + 1) ** 0.5 for row in rows for word in row.split() * 2))


def load():
    with open("rows.txt") as rows:
        table = [row.split() for row in rows]
    time.sleep(2)


def tqdm_epochs():
    from tqdm import tqdm
    for epoch in 1, 2, 3:
        bar = tqdm(steps(), total=20, desc=f"Epoch {epoch}/3")
        for step in bar:
            bar.set_postfix(loss=1 / (20 * epoch + step), top1=f"{70 + step}%")


def tqdm_below_epochs():
    from tqdm import tqdm
    for epoch in 1, 2, 3:
        print(f"Epoch {epoch}/3")
        for _ in tqdm(steps(16), total=16, leave=False): pass
        for _ in tqdm(steps(4), total=4, desc="validating", leave=False): pass


def tqdm_nested():
    from tqdm import tqdm, trange
    for _ in trange(3):
        for _ in tqdm(steps(), total=20): pass


def tqdm_long_label():
    from tqdm import tqdm
    for _ in tqdm(steps(60), total=60, desc="Top 5% filter of /data" + "/archive" * 16): pass


def worker(job):
    from tqdm import tqdm
    number, position = job
    total = 60 - 4 * number
    for _ in tqdm(steps(total), total=total, desc=f"shard {number}", position=position): pass


def workers(position):
    from tqdm import tqdm
    with multiprocessing.Pool(3, tqdm.set_lock, (tqdm.get_lock(),)) as pool:
        pool.map(worker, [(n, position(n)) for n in range(3)])


def tqdm_positions(): workers(lambda n: n)
def tqdm_one_line(): workers(lambda n: 0)


def rich_rows():
    from rich.progress import Progress
    with Progress() as progress:
        tasks = [progress.add_task(name, total=total) for name, total in (("fetch", 52), ("parse", 60), ("store", 56))]
        for _ in steps(60):
            for task in tasks:
                progress.advance(task)


def rich_nested():
    from rich.progress import Progress
    with Progress() as progress:
        for epoch in progress.track(range(10), description="epochs"):
            task = progress.add_task(f"epoch {epoch}", total=8)
            for _ in steps(8):
                progress.advance(task)


def click_bar():
    import click
    with click.progressbar(steps(60), length=60, label="Copying") as bar:
        for _ in bar: pass


def keras_fit():
    import keras, numpy
    model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    x = numpy.random.rand(32 * 40, 8)
    slow = keras.callbacks.LambdaCallback(on_train_batch_begin=lambda batch, logs: time.sleep(0.15))
    model.fit(x, x.sum(1), epochs=4, callbacks=[slow])


if __name__ == "__main__":
    globals()[sys.argv[1]]()

"""Loops of the kinds that people write. The argument names one."""
import math, multiprocessing, sys, time


def steps(n=20, seconds=0.16):
    for step in range(n):
        time.sleep(seconds)
        yield step


def lines():
    with open("rows.txt") as rows:
        print(sum(math.log(int(word) + 1) ** 0.5 for row in rows for word in row.split() * 8))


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


def tqdm_bare_epochs():
    from tqdm import tqdm
    for epoch in range(3):
        for _ in tqdm(steps(), total=20, desc=f"Epoch {epoch}"): pass


def tqdm_headings():
    from tqdm import tqdm
    for epoch in 1, 2, 3:
        print(f"======== Epoch {epoch} / 3 ========")
        for _ in tqdm(steps(), total=20): pass


def tqdm_columns():
    from tqdm import tqdm
    for epoch in 1, 2, 3:
        print("\n      Epoch    GPU_mem   box_loss")
        for _ in tqdm(steps(16), total=16, desc=f"        {epoch}/3       2.1G      1.234"): pass
        for _ in tqdm(steps(4), total=4, desc="      Class     Images"): pass


def tqdm_remarks():
    from tqdm import tqdm, trange
    for _ in trange(3):
        for step in tqdm(steps(), total=20, leave=False):
            if step % 7 == 0:
                tqdm.write(f"step {step}/20 acc 93%")


def tqdm_bytes():
    from tqdm import tqdm
    with tqdm(total=60 * 50500, unit="B", unit_scale=True, unit_divisor=1024) as bar:
        for _ in steps(60):
            bar.update(50500)


def tqdm_no_cells():
    from tqdm import tqdm
    for _ in tqdm(steps(60), total=60, ncols=0): pass


def bracketed_counts():
    for epoch in range(3):
        for step in steps():
            print(f"[{epoch}/3][{step}/20]\tLoss_D: 1.2")


def counts_in_bare_epochs():
    for epoch in range(3):
        for step in steps():
            print(f"Epoch: [{epoch}][{step + 1:3}/20]\tLoss 1.2")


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


def rich_inner_first():
    from rich.progress import MofNCompleteColumn, Progress
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn()) as progress:
        batches, epochs = progress.add_task("batches", total=20), progress.add_task("epochs", total=3)
        for _ in range(3):
            progress.reset(batches)
            for _ in steps():
                progress.advance(batches)
            progress.advance(epochs)


def rich_table():
    from rich.live import Live
    from rich.table import Table
    with Live() as live:
        for step in steps():
            table = Table("model", "result", "wins")
            table.add_row("a", f"{70 + step}%", "12/80")
            live.update(table)


def rich_status():
    from rich.console import Console
    with Console().status("Sampling 30% of the rows"):
        time.sleep(2)


def click_bar():
    import click
    with click.progressbar(steps(60), length=60, label="Copying") as bar:
        for _ in bar: pass


def keras_fit():
    import keras, numpy
    model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    x = numpy.random.rand(32 * 40, 8)
    slow = keras.callbacks.LambdaCallback(on_train_batch_begin=lambda batch, logs: time.sleep(0.5))
    model.fit(x, x.sum(1), epochs=4, callbacks=[slow])


keras2_fit = keras_fit


def lightning_fit(bar="RichProgressBar"):
    import lightning, torch

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(8, 1)

        def training_step(self, x, _):
            time.sleep(0.8)
            loss = self.layer(x).pow(2).mean()
            self.log("loss", loss, prog_bar=True)
            return loss

        def validation_step(self, x, _): time.sleep(0.4)
        def configure_optimizers(self): return torch.optim.SGD(self.parameters(), 0.01)

    data = lambda n: torch.utils.data.DataLoader(torch.rand(n, 8))
    callbacks = [getattr(lightning.pytorch.callbacks, bar)()]
    lightning.Trainer(max_epochs=6, logger=False, enable_checkpointing=False, callbacks=callbacks).fit(Model(), data(20), data(4))


def lightning_tqdm_fit(): lightning_fit("TQDMProgressBar")


def transformers_fit():
    import torch, transformers

    class Model(torch.nn.Linear):
        def forward(self, x, labels):
            time.sleep(1)
            return {"loss": (super().forward(x) - labels).pow(2).mean()}

    data = lambda batches: [{"x": torch.rand(8), "labels": torch.ones(1)} for _ in range(8 * batches)]
    arguments = transformers.TrainingArguments("out", num_train_epochs=4, eval_strategy="epoch", logging_steps=5, save_strategy="no", report_to=[])
    transformers.Trainer(Model(8, 1), arguments, train_dataset=data(24), eval_dataset=data(3)).train()


if __name__ == "__main__":
    globals()[sys.argv[1]]()

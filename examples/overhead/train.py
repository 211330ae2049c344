"""A small PyTorch training loop. `bad` copies from pageable memory and reads the loss every step."""
import sys
import time

import torch

variant = sys.argv[1]
torch.manual_seed(0)
layers = [m for _ in range(4) for m in (torch.nn.Linear(2048, 2048), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
batch = torch.randn(1024, 2048)
if variant == "fixed":
    batch = batch.pin_memory()


def step() -> None:
    with torch.cuda.nvtx.range("step"):
        loss = model(batch.cuda(non_blocking=variant == "fixed")).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if variant != "fixed":
            loss.item()


def loop() -> None:
    torch.cuda.synchronize()
    start = time.perf_counter()
    with torch.cuda.nvtx.range("loop"):
        for _ in range(30):
            step()
        torch.cuda.synchronize()
    print(f"wall_ms={(time.perf_counter() - start) * 1e3:.3f}")


for _ in range(3):
    step()
loop()

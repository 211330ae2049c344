"""Probes buffers on the host, and prints the marks. program.c does the same."""

import os
import sys
import types
from pathlib import Path

import numpy
from streamgap_probe import probe

sys.modules["nvtx"] = types.ModuleType("nvtx")
vars(sys.modules["nvtx"]).update(mark=print)

if sys.argv[1] == "values":
    camera = numpy.array([[[0, 10, 255], [0, 20, 255]], [[0, 30, 255], [0, 40, 255]]], "u1")
    planes = numpy.array([[[[0, 0.5, 4]], [[numpy.nan, numpy.inf, -1]]]], "f4")
    halves = numpy.array([[[0x3C00], [0xC000], [0x0001], [0x7C00]]], "u2").view("f2")
    for _ in range(3):
        probe('a "camera"\n\\', camera, layout="HWC", channels="BGR")
        probe("tensor", planes, layout="CHW", channels="RG", expect=(0, 1))
        probe("half", halves, layout="HWC", channels="Y")
if sys.argv[1] == "mistakes":
    probe("null", None)
    probe("empty", numpy.zeros(0))
    probe("channels", numpy.zeros((2, 2, 4)), layout="HWC", channels="RGB")
    probe("layout", numpy.zeros((3, 64, 64)), layout="HWC")
    probe("range", numpy.zeros(1), expect=(1, 0))
if sys.argv[1] == "slices":
    for frame in range(8):
        probe("in", numpy.zeros(1))
        if frame in (1, 6):
            Path(os.environ["STREAMGAP_PROBE_SLICE"]).write_text("1" if frame == 1 else "2")
        probe("out", numpy.zeros(1))

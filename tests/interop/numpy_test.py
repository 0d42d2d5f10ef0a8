"""Holds .npy files and DLPack to NumPy itself:  python numpy_test.py LIBRARY"""

import ctypes
import io
import itertools
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
library, python = ctypes.CDLL(sys.argv[1]), ctypes.pythonapi
library.coracle_buffer_to_dlpack.restype = python.PyCapsule_GetPointer.restype = ctypes.c_void_p
library.coracle_buffer_to_dlpack_versioned.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
error = ctypes.create_string_buffer(1024)


class Exported:
    def __init__(self, buffer):
        self.tensor = ctypes.c_void_p(library.coracle_buffer_to_dlpack(buffer, error))

    def __dlpack__(self, **options):
        return python.PyCapsule_New(self.tensor, b"dltensor", None)

    def __dlpack_device__(self):
        return 1, 0


def imported(array):
    buffer, capsule = ctypes.create_string_buffer(1024), ctypes.py_object(array.__dlpack__())
    if library.coracle_buffer_from_dlpack(
        buffer, ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, b"dltensor")), error
    ):
        return None
    python.PyCapsule_SetName(capsule, b"used_dltensor")
    return buffer


class ExportedVersioned(Exported):
    def __init__(self, buffer):
        self.tensor = ctypes.c_void_p(library.coracle_buffer_to_dlpack_versioned(buffer, error))

    def __dlpack__(self, *, max_version, **options):
        assert max_version[0] == 1
        return python.PyCapsule_New(self.tensor, b"dltensor_versioned", None)


def imported_versioned(array):
    buffer, capsule = ctypes.create_string_buffer(1024), ctypes.py_object(array.__dlpack__(max_version=(1, 0)))
    tensor = ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, b"dltensor_versioned"))
    assert library.coracle_buffer_from_dlpack_versioned(buffer, tensor, error) == 0, error.raw
    python.PyCapsule_SetName(capsule, b"used_dltensor_versioned")
    return buffer


def read(array, version=None):
    file, buffer = io.BytesIO(), ctypes.create_string_buffer(1024)
    np.lib.format.write_array(file, array, version)
    return (
        None
        if library.coracle_buffer_from_npy(buffer, file.getvalue(), ctypes.c_size_t(file.tell()), error)
        else buffer
    )


def assert_same(got, want):
    assert got.dtype == want.dtype, (got, want)
    assert got.shape == want.shape, (got, want)
    assert np.array_equal(got, want), (got, want)


for code, shape in itertools.product(
    "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split(), [(), (0, 2), (5,), (2, 3, 4)]
):
    array = np.array(np.arange(np.prod(shape)).reshape(shape) * (7 + 2j if "c" in code else 5), code)
    for byte_order, order, version in itertools.product("<>", "CF", [(1, 0), (3, 0)]):
        assert_same(np.from_dlpack(Exported(read(array.astype(byte_order + code, order), version))), array)
    holders, buffer, file = sys.getrefcount(array), imported(array), ctypes.create_string_buffer(1024)
    assert library.coracle_buffer_to_npy(buffer, file, error) == 0
    assert_same(np.load(io.BytesIO(np.from_dlpack(Exported(file)).tobytes())), array)
    again = np.from_dlpack(Exported(buffer))
    assert array.size == 0 or again.ctypes.data == array.ctypes.data
    del again
    for array.flags.writeable in (True, False):
        again = np.from_dlpack(ExportedVersioned(imported_versioned(array)))
        assert_same(again, array)
        assert array.size == 0 or again.ctypes.data == array.ctypes.data
        assert again.flags.writeable == array.flags.writeable
        del again
    assert sys.getrefcount(array) == holders

square = np.ones((4, 4), "float32")
assert not imported(square.T)
assert not imported(square[:, ::2])
assert b"make it contiguous" in error.raw
for other in (np.array(["text"]), np.zeros(2, "f4,i4"), np.array([None]), np.zeros(2, "datetime64[s]")):
    assert not read(other)
    assert b"astype" in error.raw

example = [ROOT / "examples/dlpack/numpy_round_trip.py", sys.argv[1], ROOT / "tests/fixtures/models/linear"]
assert subprocess.check_output([sys.executable, *example], text=True) == "[[11.0, 22.0, 33.0], [15.0, 27.0, 39.0]]\n"
print("NumPy agrees")

"""Takes a NumPy 2 array through a model and back, with no copy:  python numpy_round_trip.py LIBRARY MODEL"""

import ctypes
import sys
from typing import Any

import numpy as np

library, python = ctypes.CDLL(sys.argv[1]), ctypes.pythonapi
error, buffer, tensor = (ctypes.create_string_buffer(1024) for _ in range(3))  # each is room enough for its struct
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object


def check(status: int) -> None:
    if status != 0:
        sys.exit(error[4:].split(b"\0")[0].decode())  # type: ignore[attr-defined]


def pointer(function: Any, *arguments: object) -> ctypes.c_void_p:
    function.restype = ctypes.c_void_p
    address = function(*arguments, error)
    check(not address)
    return ctypes.c_void_p(address)


class Output:
    """What numpy.from_dlpack asks for."""

    def __dlpack__(self, **options: object) -> object:
        exported = pointer(library.coracle_buffer_to_dlpack_versioned, buffer)
        return python.PyCapsule_New(exported, b"dltensor_versioned", None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0


model = pointer(library.coracle_model_open, sys.argv[2].encode(), None)
session = pointer(library.coracle_session_create, model)

capsule = ctypes.py_object(np.array([[1, 0], [1, 1]], "float32").__dlpack__(max_version=(1, 0)))
given = ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, b"dltensor_versioned"))
check(library.coracle_buffer_from_dlpack_versioned(buffer, given, error))
python.PyCapsule_SetName(capsule, b"used_dltensor_versioned")  # the buffer owns it now
check(library.coracle_buffer_view(buffer, tensor, error))
check(library.coracle_session_run(session, tensor, ctypes.c_size_t(1), error))
library.coracle_buffer_destroy(buffer)

check(library.coracle_session_take_output(session, ctypes.c_size_t(0), buffer, error))
library.coracle_session_destroy(session)
library.coracle_model_close(model)
print(np.from_dlpack(Output()).tolist())  # type: ignore[arg-type]

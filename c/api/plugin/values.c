/* Scalars, integer arrays and lists, and the device context. */
#include "api/plugin/plugin.h"
#include "base/random.h"

PD_DataType PD_ScalarGetDataType(PD_Scalar *scalar)
{
    return scalar ? scalar->dtype : UNDEFINED;
}

#define SCALAR_GETTER(Name, type, field)                                                                               \
    type PD_ScalarGet##Name##Data(PD_Scalar *scalar)                                                                   \
    {                                                                                                                  \
        return (type)(scalar ? scalar->field : 0);                                                                     \
    }

SCALAR_GETTER(Bool, bool, real != 0)
SCALAR_GETTER(Int8, int8_t, integer)
SCALAR_GETTER(Int16, int16_t, integer)
SCALAR_GETTER(Int32, int32_t, integer)
SCALAR_GETTER(Int64, int64_t, integer)
SCALAR_GETTER(UInt8, uint8_t, integer)
SCALAR_GETTER(UInt16, uint16_t, integer)
SCALAR_GETTER(UInt32, uint32_t, integer)
SCALAR_GETTER(UInt64, uint64_t, integer)
SCALAR_GETTER(Float32, float, real)
SCALAR_GETTER(Float64, double, real)

size_t PD_IntArrayGetElementCount(PD_IntArray *array)
{
    return array ? (size_t)array->count : 0;
}

PD_List PD_IntArrayGetDataPointer(PD_IntArray *array)
{
    return (PD_List){PD_IntArrayGetElementCount(array), array ? array->elements : NULL};
}

#define LIST_DELETER(Name)                                                                                             \
    void PD_Delete##Name##List(PD_List list)                                                                           \
    {                                                                                                                  \
        free(list.data);                                                                                               \
    }

LIST_DELETER(Pointer)
LIST_DELETER(UInt8)
LIST_DELETER(Int32)
LIST_DELETER(Int64)
LIST_DELETER(Float32)
LIST_DELETER(Float64)

PD_DeviceContext *PD_KernelContextGetDeviceContext(PD_KernelContext *context)
{
    return (PD_DeviceContext *)context;
}

PD_Stream PD_DeviceContextGetStream(const PD_DeviceContext *context, PD_Status *status)
{
    cr_pd_check(status, context);
    return NULL;
}

void PD_DeviceContextSetSeed(const PD_DeviceContext *context, uint64_t seed, PD_Status *status)
{
    if (cr_pd_check(status, context))
        cr_random_restart(seed);
}

uint64_t PD_DeviceContextGetSeed(const PD_DeviceContext *context, PD_Status *status)
{
    return cr_pd_check(status, context) ? cr_random_seed() : 0;
}

uint64_t PD_DeviceContextGetRandom(const PD_DeviceContext *context, PD_Status *status)
{
    return cr_pd_check(status, context) ? cr_random_next() : 0;
}

#!/usr/bin/env bash
# check_abi_breaks.sh COMPILER: check_abi.sh refuses each kind of break in a copy of the headers, and allows additions.
set -euo pipefail
compiler=$1
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# check_edited HEADER SED_SCRIPT
check_edited() {
  cp "$here"/../../c/include/*.h "$work"
  sed -E "$2" "$here/../../c/include/$1" >"$work/$1"
  ! cmp -s "$here/../../c/include/$1" "$work/$1" || { echo "'$2' changes nothing in $1" >&2; exit 1; }
  "$here/check_abi.sh" "$compiler" "$work" >"$work/said" 2>&1
}

# refused HEADER SED_SCRIPT COMPLAINT
refused() {
  ! check_edited "$1" "$2" || { echo "'$2' in $1 went unnoticed" >&2; exit 1; }
  grep 'error' "$work/said" | grep -F "$3" >/dev/null || { cat "$work/said"; echo "'$2' should give: $3"; exit 1; } >&2
}

allowed() { check_edited "$@" || { cat "$work/said"; echo "'$2' in $1 breaks nothing"; exit 1; } >&2; }

refused coracle.h '/coracle_cpu_count\(void\)/d' coracle_cpu_count
refused coracle.h 's/int32_t (coracle_cpu_count)/int64_t \1/' 'coracle_cpu_count has another signature'
refused coracle.h 's/(coracle_model_format\()const /\1/' 'coracle_model_format has another signature'
refused coracle.h 's/CORACLE_CANCELLED = 7/CORACLE_CANCELLED = 70/' 'CORACLE_CANCELLED has another value'
refused coracle.h 's/CORACLE_MAX_RANK 9/CORACLE_MAX_RANK 10/' 'CORACLE_MAX_RANK has another value'
refused coracle.h 's/size_t lod_levels;/& size_t more;/' 'coracle_tensor has another size'
refused coracle.h 's/int32_t threads;/float threads;/' 'coracle_options.threads has another type'
refused coracle_ocr.h 's/int32_t height, width;/int32_t width, height;/' 'coracle_ocr_stage.height has moved'
refused coracle_backend.h 's/bool deterministic,/int deterministic,/' 'coracle_backend.run has another type'
refused pd_kernel.h 's/ANY, NHWC, NCHW,/ANY, NCHW, NHWC,/' 'NHWC has another value'
refused pd_kernel.h 's/define CORACLE_BUILD_KERNEL/define CORACLE_KERNEL/' 'is no longer defined'
refused pd_common.h 's/define PD_ENUM\(type\)/define PD_ENUM(type, more)/' 'argument'
refused pd_common.h '/define __pd_take/d' '__pd_take is no longer defined'
refused pd_common.h 's/typedef int8_t PD_Bool/typedef int32_t PD_Bool/' 'PD_Bool is another type'
refused pd_inference_api.h '/pd_utils.h/d' 'PD_UTILS_H is no longer included'
refused paddle_c_api.h 's/PD_INT32, PD_INT64,/PD_INT64, PD_INT32,/' 'PD_INT32 has another value'

allowed coracle.h 's/} coracle_options;/size_t more; & void coracle_more(void);/'
allowed coracle.h 's/CORACLE_CANCELLED = 7,/& CORACLE_MORE = 99,/'

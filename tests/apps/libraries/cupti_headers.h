// NVIDIA's own headers for CUPTI, without the types of the CUDA runtime, which need its compiler's headers too.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define __DEVICE_TYPES_H__
#define __DRIVER_TYPES_H__
#define __SURFACE_TYPES_H__
#define __TEXTURE_TYPES_H__
#define __VECTOR_TYPES_H__
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#include <cupti_activity.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>

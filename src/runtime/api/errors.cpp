// The names and descriptions of error codes.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <span>

namespace lanewise::runtime {
namespace {

struct ErrorText {
  int code;
  const char* text;
};

constexpr ErrorText kRuntimeErrorNames[] = {
#include "runtime_errors.inc"
};

constexpr ErrorText kDriverErrorNames[] = {
#include "driver_errors.inc"
};

// Those that this runtime can return. Any other is described by its name.
constexpr ErrorText kErrorDescriptions[] = {
    {cudaSuccess, "no error"},
    {cudaErrorInvalidValue, "invalid argument"},
    {cudaErrorMemoryAllocation, "out of memory"},
    {cudaErrorInvalidConfiguration, "invalid configuration argument"},
    {cudaErrorInvalidPitchValue, "invalid pitch argument"},
    {cudaErrorInvalidSymbol, "invalid device symbol"},
    {cudaErrorInvalidChannelDescriptor, "invalid channel descriptor"},
    {cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"},
    {cudaErrorInvalidDeviceFunction, "invalid device function"},
    {cudaErrorInvalidDevice, "invalid device ordinal"},
    {cudaErrorInvalidKernelImage, "device kernel image is invalid"},
    {cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"},
    {cudaErrorUnsupportedLimit, "limit is not supported on this architecture"},
    {cudaErrorFileNotFound, "file not found"},
    {cudaErrorInvalidResourceHandle, "invalid resource handle"},
    {cudaErrorIllegalState, "the operation cannot be performed in the present state"},
    {cudaErrorSymbolNotFound, "named symbol not found"},
    {cudaErrorNotReady, "device not ready"},
    {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
    {cudaErrorLaunchOutOfResources, "too many resources requested for launch"},
    {cudaErrorLaunchTimeout, "the launch timed out and was terminated"},
    {cudaErrorAssert, "device-side assert triggered"},
    {cudaErrorHostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped"},
    {cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"},
    {cudaErrorMisalignedAddress, "misaligned address"},
    {cudaErrorInvalidPc, "invalid program counter"},
    {cudaErrorLaunchFailure, "unspecified launch failure"},
    {cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"},
    {cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"},
    {cudaErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture"},
    {cudaErrorInvalidClusterSize, "a kernel launch error has occurred due to cluster misconfiguration"},
};

const char* text_for(int code, std::span<const ErrorText> texts, const char* otherwise) {
  const auto found = std::ranges::find(texts, code, &ErrorText::code);
  return found != texts.end() ? found->text : otherwise;
}

}  // namespace

extern "C" {

const char* cudaGetErrorName(cudaError_t error) {
  return text_for(error, kRuntimeErrorNames, "unrecognized error code");
}

const char* cudaGetErrorString(cudaError_t error) {
  return text_for(error, kErrorDescriptions, cudaGetErrorName(error));
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = text_for(error, kDriverErrorNames, nullptr);
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char** description) {
  const CUresult status = cuGetErrorName(error, description);
  *description = text_for(error, kErrorDescriptions, *description);
  return status;
}

}  // extern "C"
}  // namespace lanewise::runtime

//! Every function that `cl-sys` 0.4 declares, but for `clGetPlatformIDs`, which `forward` defines.
//!
//! kernite calls few of them. All are here because the empty archive also hides the real library
//! from any other user of `ocl` in the same program.
#![allow(unsafe_code)]

use crate::forward::{Ptr, forward};

forward! {
    clGetPlatformInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetDeviceIDs(a: Ptr, b: u64, c: u32, d: Ptr, e: Ptr) -> i32;
    clGetDeviceInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateSubDevices(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clRetainDevice(a: Ptr) -> i32;
    clReleaseDevice(a: Ptr) -> i32;
    clSetDefaultDeviceCommandQueue(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clGetDeviceAndHostTimer(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clGetHostTimer(a: Ptr, b: Ptr) -> i32;
    clCreateContext(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, status: Ptr) -> Ptr, status;
    clCreateContextFromType(a: Ptr, b: u64, c: Ptr, d: Ptr, status: Ptr) -> Ptr, status;
    clRetainContext(a: Ptr) -> i32;
    clReleaseContext(a: Ptr) -> i32;
    clGetContextInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateCommandQueue(a: Ptr, b: Ptr, c: u64, status: Ptr) -> Ptr, status;
    clCreateCommandQueueWithProperties(
        a: Ptr, b: Ptr, c: Ptr, status: Ptr
    ) -> Ptr, status;
    clRetainCommandQueue(a: Ptr) -> i32;
    clReleaseCommandQueue(a: Ptr) -> i32;
    clGetCommandQueueInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateBuffer(a: Ptr, b: u64, c: usize, d: Ptr, status: Ptr) -> Ptr, status;
    clCreateSubBuffer(a: Ptr, b: u64, c: u32, d: Ptr, status: Ptr) -> Ptr, status;
    clCreateImage2D(
        a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: Ptr, status: Ptr
    ) -> Ptr, status;
    clCreateImage3D(
        a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: usize, h: usize, i: Ptr,
        status: Ptr
    ) -> Ptr, status;
    clCreateImage(a: Ptr, b: u64, c: Ptr, d: Ptr, e: Ptr, status: Ptr) -> Ptr, status;
    clCreatePipe(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, status: Ptr) -> Ptr, status;
    clRetainMemObject(a: Ptr) -> i32;
    clReleaseMemObject(a: Ptr) -> i32;
    clGetSupportedImageFormats(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, f: Ptr) -> i32;
    clGetMemObjectInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetImageInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetPipeInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clSetMemObjectDestructorCallback(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clSVMAlloc(a: Ptr, b: u64, c: usize, d: u32) -> Ptr;
    clSVMFree(a: Ptr, b: Ptr) -> ();
    clCreateSampler(a: Ptr, b: u32, c: u32, d: u32, status: Ptr) -> Ptr, status;
    clCreateSamplerWithProperties(a: Ptr, b: Ptr, status: Ptr) -> Ptr, status;
    clRetainSampler(a: Ptr) -> i32;
    clReleaseSampler(a: Ptr) -> i32;
    clGetSamplerInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateProgramWithSource(
        a: Ptr, b: u32, c: Ptr, d: Ptr, status: Ptr
    ) -> Ptr, status;
    clCreateProgramWithBinary(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr, status: Ptr
    ) -> Ptr, status;
    clCreateProgramWithBuiltInKernels(
        a: Ptr, b: u32, c: Ptr, d: Ptr, status: Ptr
    ) -> Ptr, status;
    clCreateProgramWithIL(a: Ptr, b: Ptr, c: usize, status: Ptr) -> Ptr, status;
    clRetainProgram(a: Ptr) -> i32;
    clReleaseProgram(a: Ptr) -> i32;
    clBuildProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr) -> i32;
    clUnloadCompiler() -> i32;
    clCompileProgram(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr, i: Ptr
    ) -> i32;
    clLinkProgram(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr, status: Ptr
    ) -> Ptr, status;
    clGetProgramInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetProgramBuildInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
    clCreateKernel(a: Ptr, b: Ptr, status: Ptr) -> Ptr, status;
    clCreateKernelsInProgram(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
    clCloneKernel(a: Ptr, status: Ptr) -> Ptr, status;
    clRetainKernel(a: Ptr) -> i32;
    clReleaseKernel(a: Ptr) -> i32;
    clSetKernelArg(a: Ptr, b: u32, c: usize, d: Ptr) -> i32;
    clSetKernelArgSVMPointer(a: Ptr, b: u32, c: Ptr) -> i32;
    clSetKernelExecInfo(a: Ptr, b: u32, c: usize, d: Ptr) -> i32;
    clGetKernelInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetKernelArgInfo(a: Ptr, b: u32, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
    clGetKernelWorkGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
    clGetKernelSubGroupInfo(
        a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: usize, g: Ptr, h: Ptr
    ) -> i32;
    clWaitForEvents(a: u32, b: Ptr) -> i32;
    clGetEventInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateUserEvent(a: Ptr, status: Ptr) -> Ptr, status;
    clRetainEvent(a: Ptr) -> i32;
    clReleaseEvent(a: Ptr) -> i32;
    clSetUserEventStatus(a: Ptr, b: i32) -> i32;
    clSetEventCallback(a: Ptr, b: i32, c: Ptr, d: Ptr) -> i32;
    clGetEventProfilingInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clFlush(a: Ptr) -> i32;
    clFinish(a: Ptr) -> i32;
    clEnqueueReadBuffer(
        a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32;
    clEnqueueReadBufferRect(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize, i: usize, j: usize,
        k: Ptr, l: u32, m: Ptr, n: Ptr
    ) -> i32;
    clEnqueueWriteBuffer(
        a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32;
    clEnqueueWriteBufferRect(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize, i: usize, j: usize,
        k: Ptr, l: u32, m: Ptr, n: Ptr
    ) -> i32;
    clEnqueueFillBuffer(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr, i: Ptr
    ) -> i32;
    clEnqueueCopyBuffer(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr, i: Ptr
    ) -> i32;
    clEnqueueCopyBufferRect(
        a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize, i: usize, j: usize,
        k: u32, l: Ptr, m: Ptr
    ) -> i32;
    clEnqueueReadImage(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32, j: Ptr, k: Ptr
    ) -> i32;
    clEnqueueWriteImage(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32, j: Ptr, k: Ptr
    ) -> i32;
    clEnqueueFillImage(
        a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr
    ) -> i32;
    clEnqueueCopyImage(
        a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32;
    clEnqueueCopyImageToBuffer(
        a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: usize, g: u32, h: Ptr, i: Ptr
    ) -> i32;
    clEnqueueCopyBufferToImage(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32;
    clEnqueueMapBuffer(
        a: Ptr, b: Ptr, c: u32, d: u64, e: usize, f: usize, g: u32, h: Ptr, i: Ptr,
        status: Ptr
    ) -> Ptr, status;
    clEnqueueMapImage(
        a: Ptr, b: Ptr, c: u32, d: u64, e: Ptr, f: Ptr, g: Ptr, h: Ptr, i: u32, j: Ptr, k: Ptr,
        status: Ptr
    ) -> Ptr, status;
    clEnqueueUnmapMemObject(a: Ptr, b: Ptr, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
    clEnqueueMigrateMemObjects(
        a: Ptr, b: u32, c: Ptr, d: u64, e: u32, f: Ptr, g: Ptr
    ) -> i32;
    clEnqueueNDRangeKernel(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32;
    clEnqueueTask(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clEnqueueNativeKernel(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: u32, f: Ptr, g: Ptr, h: u32, i: Ptr, j: Ptr
    ) -> i32;
    clEnqueueMarker(a: Ptr, b: Ptr) -> i32;
    clEnqueueMarkerWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
    clEnqueueWaitForEvents(a: Ptr, b: u32, c: Ptr) -> i32;
    clEnqueueBarrierWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
    clEnqueueSVMFree(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr
    ) -> i32;
    clEnqueueSVMMemcpy(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr
    ) -> i32;
    clEnqueueSVMMemFill(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: u32, g: Ptr, h: Ptr
    ) -> i32;
    clEnqueueSVMMap(
        a: Ptr, b: u32, c: u64, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr
    ) -> i32;
    clEnqueueSVMUnmap(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clEnqueueSVMMigrateMem(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: u64, f: u32, g: Ptr, h: Ptr
    ) -> i32;
    clEnqueueBarrier(a: Ptr) -> i32;
    clGetExtensionFunctionAddress(a: Ptr) -> Ptr;
    clGetExtensionFunctionAddressForPlatform(a: Ptr, b: Ptr) -> Ptr;
    clCreateFromGLBuffer(a: Ptr, b: u64, c: u32, status: Ptr) -> Ptr, status;
    clCreateFromGLTexture(
        a: Ptr, b: u64, c: u32, d: i32, e: u32, status: Ptr
    ) -> Ptr, status;
    clGetGLObjectInfo(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clGetGLTextureInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateFromGLRenderbuffer(a: Ptr, b: u64, c: u32, status: Ptr) -> Ptr, status;
    clEnqueueAcquireGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
    clEnqueueReleaseGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
    clGetGLContextInfoKHR(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateFromGLTexture2D(
        a: Ptr, b: u64, c: u32, d: i32, e: u32, status: Ptr
    ) -> Ptr, status;
    clCreateFromGLTexture3D(
        a: Ptr, b: u64, c: u32, d: i32, e: u32, status: Ptr
    ) -> Ptr, status;
}

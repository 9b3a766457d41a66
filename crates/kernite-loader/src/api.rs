//! Every function that `cl-sys` 0.4 declares, but for `clGetPlatformIDs`, which `forward` defines.
//!
//! kernite calls few of them. All are here because the empty archive also hides the real library
//! from any other user of `ocl` in the same program.
#![allow(unsafe_code)]

use crate::forward::{MISSING, Ptr, forward, no_handle};
use std::ptr::null_mut;

forward! {
    clGetPlatformInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clGetDeviceIDs(a: Ptr, b: u64, c: u32, d: Ptr, e: Ptr) -> i32 = MISSING;
    clGetDeviceInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clCreateSubDevices(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32 = MISSING;
    clRetainDevice(a: Ptr) -> i32 = MISSING;
    clReleaseDevice(a: Ptr) -> i32 = MISSING;
    clSetDefaultDeviceCommandQueue(a: Ptr, b: Ptr, c: Ptr) -> i32 = MISSING;
    clGetDeviceAndHostTimer(a: Ptr, b: Ptr, c: Ptr) -> i32 = MISSING;
    clGetHostTimer(a: Ptr, b: Ptr) -> i32 = MISSING;
    clCreateContext(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clCreateContextFromType(a: Ptr, b: u64, c: Ptr, d: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clRetainContext(a: Ptr) -> i32 = MISSING;
    clReleaseContext(a: Ptr) -> i32 = MISSING;
    clGetContextInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clCreateCommandQueue(a: Ptr, b: Ptr, c: u64, status: Ptr) -> Ptr = no_handle(status);
    clCreateCommandQueueWithProperties(
        a: Ptr, b: Ptr, c: Ptr, status: Ptr
    ) -> Ptr = no_handle(status);
    clRetainCommandQueue(a: Ptr) -> i32 = MISSING;
    clReleaseCommandQueue(a: Ptr) -> i32 = MISSING;
    clGetCommandQueueInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clCreateBuffer(a: Ptr, b: u64, c: usize, d: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clCreateSubBuffer(a: Ptr, b: u64, c: u32, d: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clCreateImage2D(
        a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: Ptr, status: Ptr
    ) -> Ptr = no_handle(status);
    clCreateImage3D(
        a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: usize, h: usize, i: Ptr,
        status: Ptr
    ) -> Ptr = no_handle(status);
    clCreateImage(a: Ptr, b: u64, c: Ptr, d: Ptr, e: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clCreatePipe(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clRetainMemObject(a: Ptr) -> i32 = MISSING;
    clReleaseMemObject(a: Ptr) -> i32 = MISSING;
    clGetSupportedImageFormats(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, f: Ptr) -> i32 = MISSING;
    clGetMemObjectInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clGetImageInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clGetPipeInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clSetMemObjectDestructorCallback(a: Ptr, b: Ptr, c: Ptr) -> i32 = MISSING;
    clSVMAlloc(a: Ptr, b: u64, c: usize, d: u32) -> Ptr = null_mut();
    clSVMFree(a: Ptr, b: Ptr) -> () = ();
    clCreateSampler(a: Ptr, b: u32, c: u32, d: u32, status: Ptr) -> Ptr = no_handle(status);
    clCreateSamplerWithProperties(a: Ptr, b: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clRetainSampler(a: Ptr) -> i32 = MISSING;
    clReleaseSampler(a: Ptr) -> i32 = MISSING;
    clGetSamplerInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clCreateProgramWithSource(
        a: Ptr, b: u32, c: Ptr, d: Ptr, status: Ptr
    ) -> Ptr = no_handle(status);
    clCreateProgramWithBinary(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr, status: Ptr
    ) -> Ptr = no_handle(status);
    clCreateProgramWithBuiltInKernels(
        a: Ptr, b: u32, c: Ptr, d: Ptr, status: Ptr
    ) -> Ptr = no_handle(status);
    clCreateProgramWithIL(a: Ptr, b: Ptr, c: usize, status: Ptr) -> Ptr = no_handle(status);
    clRetainProgram(a: Ptr) -> i32 = MISSING;
    clReleaseProgram(a: Ptr) -> i32 = MISSING;
    clBuildProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr) -> i32 = MISSING;
    clUnloadCompiler() -> i32 = MISSING;
    clCompileProgram(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clLinkProgram(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr, status: Ptr
    ) -> Ptr = no_handle(status);
    clGetProgramInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clGetProgramBuildInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr) -> i32 = MISSING;
    clCreateKernel(a: Ptr, b: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clCreateKernelsInProgram(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32 = MISSING;
    clCloneKernel(a: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clRetainKernel(a: Ptr) -> i32 = MISSING;
    clReleaseKernel(a: Ptr) -> i32 = MISSING;
    clSetKernelArg(a: Ptr, b: u32, c: usize, d: Ptr) -> i32 = MISSING;
    clSetKernelArgSVMPointer(a: Ptr, b: u32, c: Ptr) -> i32 = MISSING;
    clSetKernelExecInfo(a: Ptr, b: u32, c: usize, d: Ptr) -> i32 = MISSING;
    clGetKernelInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clGetKernelArgInfo(a: Ptr, b: u32, c: u32, d: usize, e: Ptr, f: Ptr) -> i32 = MISSING;
    clGetKernelWorkGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr) -> i32 = MISSING;
    clGetKernelSubGroupInfo(
        a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: usize, g: Ptr, h: Ptr
    ) -> i32 = MISSING;
    clWaitForEvents(a: u32, b: Ptr) -> i32 = MISSING;
    clGetEventInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clCreateUserEvent(a: Ptr, status: Ptr) -> Ptr = no_handle(status);
    clRetainEvent(a: Ptr) -> i32 = MISSING;
    clReleaseEvent(a: Ptr) -> i32 = MISSING;
    clSetUserEventStatus(a: Ptr, b: i32) -> i32 = MISSING;
    clSetEventCallback(a: Ptr, b: i32, c: Ptr, d: Ptr) -> i32 = MISSING;
    clGetEventProfilingInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clFlush(a: Ptr) -> i32 = MISSING;
    clFinish(a: Ptr) -> i32 = MISSING;
    clEnqueueReadBuffer(
        a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clEnqueueReadBufferRect(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize, i: usize, j: usize,
        k: Ptr, l: u32, m: Ptr, n: Ptr
    ) -> i32 = MISSING;
    clEnqueueWriteBuffer(
        a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clEnqueueWriteBufferRect(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize, i: usize, j: usize,
        k: Ptr, l: u32, m: Ptr, n: Ptr
    ) -> i32 = MISSING;
    clEnqueueFillBuffer(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clEnqueueCopyBuffer(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clEnqueueCopyBufferRect(
        a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize, i: usize, j: usize,
        k: u32, l: Ptr, m: Ptr
    ) -> i32 = MISSING;
    clEnqueueReadImage(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32, j: Ptr, k: Ptr
    ) -> i32 = MISSING;
    clEnqueueWriteImage(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32, j: Ptr, k: Ptr
    ) -> i32 = MISSING;
    clEnqueueFillImage(
        a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr
    ) -> i32 = MISSING;
    clEnqueueCopyImage(
        a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clEnqueueCopyImageToBuffer(
        a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: usize, g: u32, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clEnqueueCopyBufferToImage(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clEnqueueMapBuffer(
        a: Ptr, b: Ptr, c: u32, d: u64, e: usize, f: usize, g: u32, h: Ptr, i: Ptr, j: Ptr
    ) -> Ptr = null_mut();
    clEnqueueMapImage(
        a: Ptr, b: Ptr, c: u32, d: u64, e: Ptr, f: Ptr, g: Ptr, h: Ptr, i: u32, j: Ptr, k: Ptr,
        l: Ptr
    ) -> Ptr = null_mut();
    clEnqueueUnmapMemObject(a: Ptr, b: Ptr, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32 = MISSING;
    clEnqueueMigrateMemObjects(
        a: Ptr, b: u32, c: Ptr, d: u64, e: u32, f: Ptr, g: Ptr
    ) -> i32 = MISSING;
    clEnqueueNDRangeKernel(
        a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr
    ) -> i32 = MISSING;
    clEnqueueTask(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32 = MISSING;
    clEnqueueNativeKernel(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: u32, f: Ptr, g: Ptr, h: u32, i: Ptr, j: Ptr
    ) -> i32 = MISSING;
    clEnqueueMarker(a: Ptr, b: Ptr) -> i32 = MISSING;
    clEnqueueMarkerWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32 = MISSING;
    clEnqueueWaitForEvents(a: Ptr, b: u32, c: Ptr) -> i32 = MISSING;
    clEnqueueBarrierWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32 = MISSING;
    clEnqueueSVMFree(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr
    ) -> i32 = MISSING;
    clEnqueueSVMMemcpy(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr
    ) -> i32 = MISSING;
    clEnqueueSVMMemFill(
        a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: u32, g: Ptr, h: Ptr
    ) -> i32 = MISSING;
    clEnqueueSVMMap(
        a: Ptr, b: u32, c: u64, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr
    ) -> i32 = MISSING;
    clEnqueueSVMUnmap(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32 = MISSING;
    clEnqueueSVMMigrateMem(
        a: Ptr, b: u32, c: Ptr, d: Ptr, e: u64, f: u32, g: Ptr, h: Ptr
    ) -> i32 = MISSING;
    clEnqueueBarrier(a: Ptr) -> i32 = MISSING;
    clGetExtensionFunctionAddress(a: Ptr) -> Ptr = null_mut();
    clGetExtensionFunctionAddressForPlatform(a: Ptr, b: Ptr) -> Ptr = null_mut();
    clCreateFromGLBuffer(a: Ptr, b: u64, c: u32, status: Ptr) -> Ptr = no_handle(status);
    clCreateFromGLTexture(
        a: Ptr, b: u64, c: u32, d: i32, e: u32, status: Ptr
    ) -> Ptr = no_handle(status);
    clGetGLObjectInfo(a: Ptr, b: Ptr, c: Ptr) -> i32 = MISSING;
    clGetGLTextureInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clCreateFromGLRenderbuffer(a: Ptr, b: u64, c: u32, status: Ptr) -> Ptr = no_handle(status);
    clEnqueueAcquireGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32 = MISSING;
    clEnqueueReleaseGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32 = MISSING;
    clGetGLContextInfoKHR(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32 = MISSING;
    clCreateFromGLTexture2D(
        a: Ptr, b: u64, c: u32, d: i32, e: u32, status: Ptr
    ) -> Ptr = no_handle(status);
    clCreateFromGLTexture3D(
        a: Ptr, b: u64, c: u32, d: i32, e: u32, status: Ptr
    ) -> Ptr = no_handle(status);
}

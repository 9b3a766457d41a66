kernel void scale_and_add(ulong len, float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    if (i < len) y[i] += a * x[i];
}

kernel void csr_product(global float *restrict y, global const int *restrict starts,
                        global const int *restrict columns, global const float *restrict values,
                        global const float *restrict x, int rows) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0.0f;
    for (int k = starts[row], end = starts[row + 1]; k < end; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

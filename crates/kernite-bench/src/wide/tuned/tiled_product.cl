#define TILE 16

kernel void tiled_product(global float *restrict c, global const float *restrict a,
                          global const float *restrict b, int n) {
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int column = get_global_id(0), row = get_global_id(1), x = get_local_id(0), y = get_local_id(1);
    float sum = 0.0f;
    for (int tile = 0; tile < n / TILE; tile++) {
        a_tile[y][x] = a[row * n + tile * TILE + x];
        b_tile[y][x] = b[(tile * TILE + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

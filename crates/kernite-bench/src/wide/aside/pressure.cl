kernel void relax(global float *restrict next, global const float *restrict grid,
                  global const uchar *restrict solid, global const float *restrict divergence,
                  int width, int height) {
    int x = get_global_id(0) + 1, y = get_global_id(1) + 1, i = y * width + x;
    if (x >= width - 1 || y >= height - 1) return;
    float here = grid[i];
    float west = solid[i - 1] ? here : grid[i - 1], east = solid[i + 1] ? here : grid[i + 1];
    float north = solid[i - width] ? here : grid[i - width];
    float south = solid[i + width] ? here : grid[i + width];
    next[i] = (west + east + north + south - divergence[i]) * 0.25f;
}

kernel void heat(global float *restrict next, global const float *restrict cells, int side,
                 float rate) {
    int x = get_global_id(0) + 1, y = get_global_id(1) + 1, z = get_global_id(2) + 1;
    if (x > side || y > side || z > side) return;
    int pitch = side + 2, plane = pitch * pitch, i = (z * pitch + y) * pitch + x;
    float around = cells[i - 1] + cells[i + 1] + cells[i - pitch] + cells[i + pitch]
                 + cells[i - plane] + cells[i + plane];
    next[i] = cells[i] + rate * (around - 6.0f * cells[i]);
}

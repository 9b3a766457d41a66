#define AT(x, y, z) now[((z) * side + (y)) * side + (x)]

kernel void wave(global float *restrict next, global const float *restrict now,
                 global const float *restrict before, int side, float speed) {
    int i = get_global_id(0), last = side - 1;
    if (i >= side * side * side) return;
    int x = i % side, y = i / side % side, z = i / (side * side);
    float sum = -7.5f * now[i];
    for (int reach = 1; reach <= 2; reach++) {
        float along_x = AT(max(x - reach, 0), y, z) + AT(min(x + reach, last), y, z);
        float along_y = AT(x, max(y - reach, 0), z) + AT(x, min(y + reach, last), z);
        float along_z = AT(x, y, max(z - reach, 0)) + AT(x, y, min(z + reach, last));
        sum += (reach == 1 ? 4.0f / 3.0f : -1.0f / 12.0f) * (along_x + along_y + along_z);
    }
    next[i] = 2.0f * now[i] - before[i] + speed * sum;
}

#define SLOTS 32

kernel void cell_density(global float *restrict densities, global const float4 *restrict particles,
                         global const int *restrict counts, int side) {
    local float4 staged[SLOTS];
    int cell = get_group_id(0), slot = get_local_id(0);
    int cx = cell % side, cy = cell / side % side, cz = cell / (side * side);
    float4 here = particles[cell * SLOTS + slot];
    float density = 0.0f;
    for (int place = 0; place < 27; place++) {
        int x = cx + place % 3 - 1, y = cy + place / 3 % 3 - 1, z = cz + place / 9 - 1;
        if (x < 0 || x >= side || y < 0 || y >= side || z < 0 || z >= side) continue;
        int other = (z * side + y) * side + x, count = counts[other];
        if (slot < count) staged[slot] = particles[other * SLOTS + slot];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < count; k++) {
            float4 there = staged[k], d = here - there;
            float nearness = fmax(1.0f - (d.x * d.x + d.y * d.y + d.z * d.z), 0.0f);
            density += there.w * nearness * nearness * nearness;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (slot < counts[cell]) densities[cell * SLOTS + slot] = density;
}

#define MAX_NEIGHBOURS 32

kernel void forces(global float *restrict result, global const float *restrict positions,
                   global const int *restrict counts, global const int *restrict lists, int atoms,
                   float cutoff) {
    int atom = get_global_id(0);
    if (atom >= atoms) return;
    float3 here = vload3(atom, positions), total = 0.0f;
    for (int k = 0, count = counts[atom]; k < count; k++) {
        float3 apart = here - vload3(lists[atom * MAX_NEIGHBOURS + k], positions);
        float r2 = apart.x * apart.x + apart.y * apart.y + apart.z * apart.z;
        if (r2 > 0.0f && r2 < cutoff * cutoff) {
            float inverse2 = 1.0f / r2, inverse6 = inverse2 * inverse2 * inverse2;
            total += 24.0f * inverse2 * inverse6 * (2.0f * inverse6 - 1.0f) * apart;
        }
    }
    vstore3(total, atom, result);
}

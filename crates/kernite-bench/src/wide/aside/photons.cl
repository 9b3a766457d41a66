float next_uniform(ulong *state) {
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return (float)(uint)(*state >> 40) / 16777216.0f;
}

kernel void walk(global uint *absorbed, int photons, int layers, float absorption) {
    int photon = get_global_id(0);
    if (photon >= photons) return;
    ulong state = photon * 0x9e3779b97f4a7c15UL;
    float depth = 0.0f, heading = 1.0f;
    for (;;) {
        depth += heading * 0.2f * next_uniform(&state);
        if (depth < 0.0f || depth >= 1.0f) return;
        if (next_uniform(&state) < absorption) break;
        heading = 0.6f * heading + 0.8f * (next_uniform(&state) - 0.5f);
    }
    atomic_inc(&absorbed[(int)(depth * layers)]);
}

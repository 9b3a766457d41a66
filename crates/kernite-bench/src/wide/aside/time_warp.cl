#define LEN 24

kernel void time_warp(global float *restrict costs, global const float *restrict signal,
                      constant float *pattern, int len, int window) {
    int i = get_global_id(0);
    if (i >= len) return;
    float row[LEN + 1];
    row[0] = 0.0f;
    for (int j = 1; j <= LEN; j++) row[j] = INFINITY;
    for (int k = 0; k < window; k++) {
        float sample = signal[i + k], diagonal = row[0];
        row[0] = INFINITY;
        for (int j = 1; j <= LEN; j++) {
            float cost = fabs(sample - pattern[j - 1]) + fmin(fmin(diagonal, row[j]), row[j - 1]);
            diagonal = row[j];
            row[j] = cost;
        }
    }
    costs[i] = row[LEN];
}

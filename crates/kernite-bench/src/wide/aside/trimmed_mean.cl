#define READINGS 12

kernel void trimmed_mean(global float *restrict means, global const float *restrict readings,
                         int len, int trim) {
    int sensor = get_global_id(0);
    if (sensor >= len) return;
    float values[READINGS], sum = 0.0f;
    for (int i = 0; i < READINGS; i++) values[i] = readings[sensor * READINGS + i];
    for (int i = 0; i < READINGS - 1; i++) {
        int least = i;
        for (int j = i + 1; j < READINGS; j++)
            if (values[j] < values[least]) least = j;
        float first = values[i];
        values[i] = values[least];
        values[least] = first;
    }
    for (int i = trim; i < READINGS - trim; i++) sum += values[i];
    means[sensor] = sum / (float)(READINGS - 2 * trim);
}

#define K 8

kernel void nearest(global uint *restrict found, global const float *restrict queries,
                    global const float *restrict points, int len, int count) {
    int i = get_global_id(0);
    if (i >= len) return;
    float3 query = vload3(i, queries);
    float distances[K];
    uint indices[K];
    for (int k = 0; k < K; k++) distances[k] = INFINITY, indices[k] = 0;
    for (int index = 0; index < count; index++) {
        float3 d = vload3(index, points) - query;
        float squared = d.x * d.x + d.y * d.y + d.z * d.z;
        if (squared < distances[K - 1]) {
            int place = K - 1;
            for (; place > 0 && distances[place - 1] > squared; place--) {
                distances[place] = distances[place - 1];
                indices[place] = indices[place - 1];
            }
            distances[place] = squared;
            indices[place] = index;
        }
    }
    for (int k = 0; k < K; k++) found[i * K + k] = indices[k];
}

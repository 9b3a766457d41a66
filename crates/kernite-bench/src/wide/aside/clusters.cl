#define GROUP 128
#define MAX_STAGED 512

kernel void clusters(global uint *restrict labels, global const float *restrict points,
                     global const float *restrict centres, int count, int axes) {
    local float staged[MAX_STAGED];
    for (int k = get_local_id(0); k < count * axes; k += GROUP) staged[k] = centres[k];
    barrier(CLK_LOCAL_MEM_FENCE);
    int i = get_global_id(0), best = 0;
    float least = INFINITY;
    for (int centre = 0; centre < count; centre++) {
        float squared = 0.0f;
        for (int axis = 0; axis < axes; axis++) {
            float apart = points[i * axes + axis] - staged[centre * axes + axis];
            squared += apart * apart;
        }
        if (squared < least) best = centre, least = squared;
    }
    labels[i] = best;
}

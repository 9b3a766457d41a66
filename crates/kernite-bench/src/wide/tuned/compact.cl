#define GROUP 256

// Leaves in `part` the sum up to and including each item.
void scan_group(local uint *part, int lane, uint value) {
    part[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = 1; stride < GROUP; stride *= 2) {
        uint earlier = lane >= stride ? part[lane - stride] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[lane] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void count(global uint *restrict counts, global const float *restrict values,
                  float threshold) {
    local uint part[GROUP];
    int lane = get_local_id(0);
    part[lane] = values[get_global_id(0)] > threshold;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (lane < stride) part[lane] += part[lane + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) counts[get_group_id(0)] = part[0];
}

kernel void scan(global uint *counts, int len) {
    local uint part[GROUP];
    int lane = get_local_id(0);
    uint total = 0;
    for (int first = 0; first < len; first += GROUP) {
        int i = first + lane;
        uint own = i < len ? counts[i] : 0;
        scan_group(part, lane, own);
        if (i < len) counts[i] = total + part[lane] - own;
        total += part[GROUP - 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void place(global float *restrict kept, global const float *restrict values,
                  global const uint *restrict starts, float threshold) {
    local uint part[GROUP];
    int lane = get_local_id(0);
    float value = values[get_global_id(0)];
    scan_group(part, lane, value > threshold);
    if (value > threshold) kept[starts[get_group_id(0)] + part[lane] - 1] = value;
}

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define GROUP 256

void accumulate(local double *part, volatile global double *total, double value) {
    int lane = get_local_id(0);
    part[lane] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (lane < stride) part[lane] += part[lane + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) {
        ulong seen = as_ulong(*total), expected;
        do {
            expected = seen;
            seen = atom_cmpxchg((volatile global ulong *)total, expected,
                                as_ulong(as_double(expected) + part[0]));
        } while (seen != expected);
    }
}

kernel void start(global double *restrict x, global double *restrict r, global double *restrict p,
                  global const double *restrict b, global double *rr) {
    local double part[GROUP];
    int i = get_global_id(0);
    x[i] = 0.0;
    r[i] = p[i] = b[i];
    accumulate(part, rr, b[i] * b[i]);
}

kernel void apply(global double *restrict q, global const double *restrict p, global double *pq,
                  int side, int k) {
    local double part[GROUP];
    int i = get_global_id(0), x = i % side, y = i / side;
    double west = x > 0 ? p[i - 1] : 0.0, east = x + 1 < side ? p[i + 1] : 0.0;
    double north = y > 0 ? p[i - side] : 0.0, south = y + 1 < side ? p[i + side] : 0.0;
    q[i] = 4.0 * p[i] - west - east - north - south;
    accumulate(part, pq + k, p[i] * q[i]);
}

kernel void advance(global double *restrict x, global double *restrict r,
                    global const double *restrict p, global const double *restrict q,
                    global double *rr, global const double *restrict pq, int k) {
    local double part[GROUP];
    int i = get_global_id(0);
    double alpha = rr[k] / pq[k];
    x[i] += alpha * p[i];
    r[i] -= alpha * q[i];
    accumulate(part, rr + k + 1, r[i] * r[i]);
}

kernel void turn(global double *restrict p, global const double *restrict r,
                 global const double *restrict rr, int k) {
    int i = get_global_id(0);
    p[i] = r[i] + rr[k + 1] / rr[k] * p[i];
}

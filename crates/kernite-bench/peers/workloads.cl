// The workloads as a practitioner writes them by hand: one work-item an element, no bounds checks.

kernel void triad(global float *a, global const float *b, global const float *c, float s) {
    int i = get_global_id(0);
    a[i] = b[i] + s * c[i];
}

kernel void mandelbrot(global unsigned *out, int side) {
    int px = get_global_id(0), py = get_global_id(1);
    float cx = -2.0f + 3.0f * px / side, cy = -1.5f + 3.0f * py / side, x = 0.0f, y = 0.0f;
    unsigned n = 0;
    while (n < 256 && x * x + y * y <= 4.0f) {
        float t = x * x - y * y + cx;
        y = 2.0f * x * y + cy;
        x = t;
        n++;
    }
    out[py * side + px] = n;
}

// A body is x, y, z, mass.
kernel void nbody(global float *acc, global const float *body, int n) {
    int i = get_global_id(0);
    float x = body[4 * i], y = body[4 * i + 1], z = body[4 * i + 2], ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (int j = 0; j < n; j++) {
        float dx = body[4 * j] - x, dy = body[4 * j + 1] - y, dz = body[4 * j + 2] - z;
        float inv = 1.0f / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
        float f = body[4 * j + 3] * inv * inv * inv;
        ax += dx * f;
        ay += dy * f;
        az += dz * f;
    }
    acc[3 * i] = ax;
    acc[3 * i + 1] = ay;
    acc[3 * i + 2] = az;
}

// Abramowitz and Stegun 26.2.17.
float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float poly = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    float tail = 0.3989423f * exp(-0.5f * d * d) * poly;
    return d > 0.0f ? 1.0f - tail : tail;
}

kernel void black_scholes(global float *call, global const float *spot, global const float *strike,
                          global const float *years) {
    int i = get_global_id(0);
    float s = spot[i], k = strike[i], t = years[i], spread = 0.3f * sqrt(t);
    float d1 = (log(s / k) + (0.02f + 0.5f * 0.3f * 0.3f) * t) / spread;
    call[i] = s * normal_cdf(d1) - k * exp(-0.02f * t) * normal_cdf(d1 - spread);
}

kernel void convolve(global float *out, global const float *image, global const float *weight, int side) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            int sx = min(max(x + dx, 0), side - 1), sy = min(max(y + dy, 0), side - 1);
            sum += image[sy * side + sx] * weight[(dy + 2) * 5 + dx + 2];
        }
    out[y * side + x] = sum;
}

// 16 x 16 tiles in group memory.
kernel void matmul(global float *c, global const float *a, global const float *b, int n) {
    local float ta[256], tb[256];
    int col = get_global_id(0), row = get_global_id(1), lx = get_local_id(0), ly = get_local_id(1);
    float sum = 0.0f;
    for (int t = 0; t < n; t += 16) {
        ta[ly * 16 + lx] = a[row * n + t + lx];
        tb[ly * 16 + lx] = b[(t + ly) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += ta[ly * 16 + k] * tb[k * 16 + lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = sum;
}

// One sum for each group of 256.
kernel void tree_sum(global float *sums, global const float *x) {
    local float part[256];
    int i = get_global_id(0), l = get_local_id(0);
    part[l] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 128; step > 0; step /= 2) {
        if (l < step) part[l] += part[l + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0) sums[i / 256] = part[0];
}

// Four elements an item, which reaches the memory's bandwidth.
kernel void triad4(global float4 *a, global const float4 *b, global const float4 *c, float s) {
    int i = get_global_id(0);
    a[i] = b[i] + s * c[i];
}

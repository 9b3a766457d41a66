// The workloads without groups in ISPC, with the parameters of workloads.cl and then the size.

export void triad(uniform float a[], const uniform float b[], const uniform float c[], uniform int n) {
    foreach (i = 0 ... n) a[i] = b[i] + 1.5f * c[i];
}

export void mandelbrot(uniform unsigned int out[], uniform int side) {
    for (uniform int py = 0; py < side; py++)
        foreach (px = 0 ... side) {
            float cx = -2.0f + 3.0f * px / side, cy = -1.5f + 3.0f * py / side, x = 0.0f, y = 0.0f;
            unsigned int n = 0;
            while (n < 256 && x * x + y * y <= 4.0f) {
                float t = x * x - y * y + cx;
                y = 2.0f * x * y + cy;
                x = t;
                n++;
            }
            out[py * side + px] = n;
        }
}

export void nbody(uniform float acc[], const uniform float body[], uniform int n) {
    foreach (i = 0 ... n) {
        float x = body[4 * i], y = body[4 * i + 1], z = body[4 * i + 2], ax = 0.0f, ay = 0.0f, az = 0.0f;
        for (uniform int j = 0; j < n; j++) {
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
}

static inline float normal_cdf(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * abs(d));
    float poly = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    float tail = 0.3989423f * exp(-0.5f * d * d) * poly;
    return d > 0.0f ? 1.0f - tail : tail;
}

export void black_scholes(uniform float call[], const uniform float spot[], const uniform float strike[],
                          const uniform float years[], uniform int n) {
    foreach (i = 0 ... n) {
        float s = spot[i], k = strike[i], t = years[i];
        float spread = 0.3f * sqrt(t);
        float d1 = (log(s / k) + (0.02f + 0.5f * 0.3f * 0.3f) * t) / spread;
        call[i] = s * normal_cdf(d1) - k * exp(-0.02f * t) * normal_cdf(d1 - spread);
    }
}

export void convolve(uniform float out[], const uniform float image[], const uniform float weight[], uniform int side) {
    for (uniform int y = 0; y < side; y++)
        foreach (x = 0 ... side) {
            float sum = 0.0f;
            for (uniform int dy = -2; dy <= 2; dy++)
                for (uniform int dx = -2; dx <= 2; dx++) {
                    int sx = clamp(x + dx, 0, side - 1);
                    uniform int sy = clamp(y + dy, 0, side - 1);
                    sum += image[sy * side + sx] * weight[(dy + 2) * 5 + dx + 2];
                }
            out[y * side + x] = sum;
        }
}

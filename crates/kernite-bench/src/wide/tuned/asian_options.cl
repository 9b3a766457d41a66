#define GROUP 256

float next_uniform(uint *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return (float)((*state >> 8) + 1) / 16777216.0f;
}

float payoff(uint path, int steps, float strike, float volatility) {
    uint state = (path + 1) * 0x9e3779b9u;
    float dt = 1.0f / steps, price = 100.0f, total = 0.0f;
    float drift = (0.03f - 0.5f * volatility * volatility) * dt, spread = volatility * sqrt(dt);
    for (int i = 0; i < steps; i++) {
        float radius = sqrt(-2.0f * log(next_uniform(&state)));
        float normal = radius * cos(2.0f * M_PI_F * next_uniform(&state));
        price *= exp(drift + spread * normal);
        total += price;
    }
    return fmax(total * dt - strike, 0.0f);
}

void add_atomically(volatile global float *sum, float value) {
    uint seen = as_uint(*sum), expected;
    do {
        expected = seen;
        seen = atomic_cmpxchg((volatile global uint *)sum, expected,
                              as_uint(as_float(expected) + value));
    } while (seen != expected);
}

kernel void asian_options(global float *sums, global const float *restrict strikes, int paths,
                          int steps, float volatility) {
    local float part[GROUP];
    int path = get_global_id(0), option = get_global_id(1), lane = get_local_id(0);
    part[lane] =
        path < paths ? payoff(option * paths + path, steps, strikes[option], volatility) : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (lane < stride) part[lane] += part[lane + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (lane == 0) add_atomically(&sums[option], part[0]);
}

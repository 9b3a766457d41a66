#define FEED 0.037f
#define KILL 0.06f

kernel void reaction(global float2 *restrict next, global const float2 *restrict cells,
                     int width, int height) {
    int i = get_global_id(0);
    if (i >= width * height) return;
    int x = i % width, y = i / width;
    float2 west = cells[y * width + (x + width - 1) % width];
    float2 east = cells[y * width + (x + 1) % width];
    float2 north = cells[(y + height - 1) % height * width + x];
    float2 south = cells[(y + 1) % height * width + x];
    float2 here = cells[i];
    float2 spread = west + east + north + south - 4.0f * here;
    float u = here.x, v = here.y, rate = u * v * v;
    next[i] = (float2)(u + 0.2f * spread.x - rate + FEED * (1.0f - u),
                       v + 0.1f * spread.y + rate - (FEED + KILL) * v);
}

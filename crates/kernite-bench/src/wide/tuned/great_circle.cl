kernel void great_circle(global float *restrict distances, global const float2 *restrict places,
                         int len, float latitude, float longitude) {
    int i = get_global_id(0);
    if (i >= len) return;
    float2 to = places[i];
    float north = sin(radians(to.x - latitude) / 2.0f);
    float east = sin(radians(to.y - longitude) / 2.0f);
    float a = north * north + cos(radians(latitude)) * cos(radians(to.x)) * east * east;
    distances[i] = 2.0f * 6371.0f * atan2(sqrt(a), sqrt(1.0f - a));
}

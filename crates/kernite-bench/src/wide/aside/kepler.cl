#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct { double axis, eccentricity, mean_anomaly; } Orbit;

kernel void kepler(global double2 *restrict places, global const Orbit *restrict orbits, int len) {
    int i = get_global_id(0);
    if (i >= len) return;
    Orbit orbit = orbits[i];
    double e = orbit.eccentricity, anomaly = e < 0.8 ? orbit.mean_anomaly : M_PI;
    for (int k = 0; k < 30; k++) {
        double cosine, sine = sincos(anomaly, &cosine);
        double change = (anomaly - e * sine - orbit.mean_anomaly) / (1.0 - e * cosine);
        anomaly -= change;
        if (fabs(change) < 1e-12) break;
    }
    places[i] = (double2)(orbit.axis * (cos(anomaly) - e),
                          orbit.axis * sqrt(1.0 - e * e) * sin(anomaly));
}

//! Describes the best code for a launch, without compiling or running it.

use super::select::Native;
use super::variant::Variant;
use kernite_ir::explain::{Backend, Description, remarks, traffic};
use kernite_ir::{Launch, Space};

impl Native {
    pub fn describe(&self, launch: &Launch) -> Description {
        let whole = self.whole.tailored(launch, 0..launch.size[0]);
        let (main, columns) = match self.interior_of(launch) {
            Some((variants, columns)) => {
                (variants.tailored(launch, columns.clone()), columns.len())
            }
            None => (whole.clone(), launch.size[0]),
        };
        let variant = Variant::new(&main, true);
        let gangs = variant.gangs(launch, self.stretch(launch, columns), self.target);
        let gang = gangs.bulk.unwrap_or(gangs.any);
        let is_combined = |space: &Space| matches!(*space, Space::Field(at) if gang.combines(at));
        let combined = main.each_memory().filter(|(_, memory)| is_combined(&memory.space));
        let mut per_lane = variant.cost.per_lane.clone();
        if variant.cost.prefers_one_lane() {
            per_lane.extend(&variant.cost.gathers);
        }
        let backend = Backend {
            combined: combined.map(|(id, _)| id).collect(),
            per_lane,
            ..Backend::default()
        };
        let mut found = remarks(&main, launch, &backend);
        // The margins of the rows are too few to weigh, but a check that only they keep can fail.
        if columns < launch.size[0] {
            let margins = (launch.size[0] - columns) as f64 / launch.size[0] as f64;
            for mut remark in remarks(&whole, launch, &backend) {
                if !found.iter().any(|known| known.is_like(&remark)) {
                    (remark.times, remark.share) = (remark.times * margins, remark.share * margins);
                    found.push(remark);
                }
            }
            found.sort_by(|a, b| b.share.total_cmp(&a.share));
        }
        let code = variant.program(gang).to_string();
        Description { form: gangs.to_string(), code, remarks: found }
    }

    pub fn traffic(&self, launch: &Launch) -> Option<u64> {
        traffic(&self.whole.tailored(launch, 0..launch.size[0]), launch)
    }
}

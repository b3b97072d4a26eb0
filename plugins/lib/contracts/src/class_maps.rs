//! This file declares the offer by which an image classifier shows where in a photo it sees a class. Grad-CAM
//! asks for it.

use pozzolan_sdk::Table;

pozzolan_sdk::offers! {
    /// The request has the rows of inputs, the class if the user has named one, and whether to average over
    /// several views of each photo. The reply has the `class`, its `probability` and a grey image `heat`.
    ClassMaps = "class_maps": (Table, Option<String>, bool) => Table;
}

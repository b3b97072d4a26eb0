//! What an offer is, and the macro that declares one. `offers.rs` lists the standard ones.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::abi::Message;
use crate::{Result, wire};

/// Something that a model may be asked for by name. Declare one with [`offers!`](macro@crate::offers).
pub trait Offer {
    /// The name of the method in the C interface.
    const NAME: &str;
    /// What the model is given. Every table in it must hold rows of the model's inputs.
    type Request: Serialize + DeserializeOwned;
    /// What the model gives back.
    type Reply: Serialize + DeserializeOwned;

    #[doc(hidden)]
    fn encode_request(request: &Self::Request) -> Result<Message> {
        wire::encode(request)
    }

    #[doc(hidden)]
    fn decode_request(message: &mut Message) -> Result<Self::Request> {
        wire::decode(message)
    }

    #[doc(hidden)]
    fn encode_reply(reply: &Self::Reply) -> Result<Message> {
        wire::encode(reply)
    }

    #[doc(hidden)]
    fn decode_reply(message: &mut Message) -> Result<Self::Reply> {
        wire::decode(message)
    }
}

/// Declares offers: `Name = "name": Request => Reply;`.
#[macro_export]
macro_rules! offers {
    ($($(#[$doc:meta])* $offer:ident = $name:literal: $request:ty => $reply:ty;)+) => {$(
        $(#[$doc])*
        pub struct $offer;

        // The trait's own methods would do the same. They are repeated here so that the serde code of an
        // offer is compiled once, where it is declared, and not in every plugin that uses it.
        impl $crate::offers::Offer for $offer {
            const NAME: &str = $name;
            type Request = $request;
            type Reply = $reply;

            #[inline(never)]
            fn encode_request(request: &Self::Request) -> $crate::Result<$crate::abi::Message> {
                $crate::wire::encode(request)
            }

            #[inline(never)]
            fn decode_request(message: &mut $crate::abi::Message) -> $crate::Result<Self::Request> {
                $crate::wire::decode(message)
            }

            #[inline(never)]
            fn encode_reply(reply: &Self::Reply) -> $crate::Result<$crate::abi::Message> {
                $crate::wire::encode(reply)
            }

            #[inline(never)]
            fn decode_reply(message: &mut $crate::abi::Message) -> $crate::Result<Self::Reply> {
                $crate::wire::decode(message)
            }
        }
    )+};
}

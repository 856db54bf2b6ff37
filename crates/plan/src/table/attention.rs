//! Rows for attention.

#[doc(hidden)]
#[macro_export]
macro_rules! attention_rows {
    ($($earlier:tt)*) => { $crate::chosen_rows! { $($earlier)*
        methods {
            /// Rotary embedding of shape `[..., length, dim]`, by `dim / 2` inverse frequencies. It rotates halves, as
            /// Llama does.
            rope(positions: tensor, inverse_frequencies: tensor, options: (RopeOptions)) -> Tensor;
            /// Scaled dot-product attention, with this as the query. All are `[batch, heads, length, dim]`, and `k` and
            /// `v` may have fewer heads. A query that sees no key gives zeros.
            attention(k: tensor, v: tensor, options: (AttentionOptions)) -> Tensor;
        }
        functions {}
        options {
            /// The options of `attention`.
            AttentionOptions {
                /// Bool, true where a query attends; or floats to add to the scores. It broadcasts to
                /// `[batch, heads, queries, keys]`.
                mask: [tensor],
                /// Aligns the last query with the last key.
                causal: flag = false,
                /// Int32, read on the GPU: how many keys count, for all the batch or for each entry.
                key_length: [lengths],
                /// What the scores are multiplied by. The default is 1 / √dim.
                scale: [number],
                /// A query sees only keys that are fewer than this many places from its own, which is as for `causal`.
                window: [side],
                /// Each score becomes `softcap` · tanh(score / `softcap`), before the mask.
                softcap: [number],
            }
            /// The options of `rope`.
            RopeOptions {
                /// Rotates each pair of neighbours, as GPT-J does.
                interleaved: flag = false,
            }
        }
    }};
}

//! The calls behind `CanvasTarget`.

use wasm_bindgen::prelude::*;

use super::arguments::{optional_text, options, whole};
use super::{Js, WebGpuContext};
use crate::runtime::{Buffer, Canvas, CanvasOptions};
use sluice_error::{Result, error};

impl WebGpuContext {
    /// The canvas with this id, or else the one bound last.
    pub(super) fn canvas(&self, id: Option<f64>) -> Result<Canvas> {
        if let Some(id) = id {
            return self.this(id);
        }
        self.0.context.undisposed()?;
        let last = self.0.canvas.borrow().as_ref().map(|(_, canvas)| canvas.clone());
        last.ok_or_else(|| error!(InvalidState, "no canvas is bound. Call bindCanvas() first."))
    }

    pub(super) fn forget_canvas(&self, id: u64) {
        let last = self.0.canvas.borrow_mut().take_if(|(last, _)| *last == id);
        drop(last);
    }
}

#[wasm_bindgen]
impl WebGpuContext {
    /// Takes over a canvas.
    #[wasm_bindgen(js_name = bindCanvas)]
    pub fn bind_canvas(&self, canvas: &JsValue, settings: &JsValue) -> Js<f64> {
        let [format, color_space, filter] = &options(settings, ["format", "colorSpace", "filter"])?;
        let options = CanvasOptions {
            format: optional_text(format, "format")?,
            color_space: optional_text(color_space, "colorSpace")?,
            filter: optional_text(filter, "filter")?,
        };
        let canvas = self.0.context.bind_canvas_with(canvas, &options)?;
        let id = self.add(canvas.clone());
        self.0.canvas.replace(Some((id as u64, canvas)));
        Ok(id)
    }

    /// Draws RGBA8 pixels, on the canvas bound last if no id is given.
    #[wasm_bindgen(js_name = drawImageFromBuffer)]
    pub fn draw_image_from_buffer(
        &self,
        id: Option<f64>,
        rgba8: &JsValue,
        height: &JsValue,
        width: &JsValue,
    ) -> Js<()> {
        let (canvas, rgba8) = (self.canvas(id)?, self.argument::<Buffer>(rgba8, "rgba8")?);
        Ok(canvas.draw_image(&rgba8, whole(height, "height")?, whole(width, "width")?)?)
    }

    /// Clears a canvas, the one bound last if no id is given.
    #[wasm_bindgen(js_name = clearCanvas)]
    pub fn clear_canvas(&self, id: Option<f64>) -> Js<()> {
        Ok(self.canvas(id)?.clear()?)
    }
}

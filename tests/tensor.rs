//! `Tensor` from Rust, on a real device. The operations' numbers are tested through JavaScript, which calls
//! these same methods.
#![cfg(target_arch = "wasm32")]

use sluice_gpu::{
    Approximation, AttentionOptions, Code, Context, Conv1dOptions, Conv2dOptions, DType, KernelOptions,
    Options, Padding, PrepareOptions, Quantization, RandomOptions, Result, SgdOptions, Tensor,
};
use wasm_bindgen_test::{wasm_bindgen_test, wasm_bindgen_test_configure};

wasm_bindgen_test_configure!(run_in_browser);

async fn open() -> Result<(Context, Tensor)> {
    let gpu = Context::new(Options::default()).await?;
    let x = gpu.tensor(&[1.0_f32, 2.0, 3.0, 4.0], &[2, 2])?;
    Ok((gpu, x))
}

async fn floats(tensor: &Tensor) -> Result<Vec<f32>> {
    tensor.read()?.await
}

fn code<T>(result: Result<T>) -> Option<Code> {
    result.err().map(|error| error.code())
}

#[wasm_bindgen_test]
async fn a_product_and_what_follows_it_are_one_dispatch() -> Result<()> {
    let (gpu, x) = open().await?;
    let y = x.matmul(&x)?.sub(10)?.relu()?.mul(&x)?;
    assert_eq!(format!("{y:?}"), "Tensor float32 [2, 2]");
    assert_eq!(floats(&y).await?, [0.0, 0.0, 15.0, 48.0]);
    assert_eq!(gpu.stats().dispatches, 1);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_packed_matrix_is_multiplied_and_unpacked() -> Result<()> {
    let (gpu, _) = open().await?;
    let weights: Vec<f32> = (0..64).map(|at| (at % 16 - 8) as f32).collect();
    let packed = gpu.tensor(&weights, &[2, 32])?.quantize(Quantization::Q4_0)?;
    assert_eq!((format!("{packed:?}").as_str(), packed.byte_length()), ("PackedMatrix Q4_0 [2, 32]", 36));
    assert_eq!(floats(&packed.unpack()?).await?, weights);
    assert_eq!(floats(&gpu.tensor(&[1.0_f32; 32], &[32])?.linear_packed(&packed, None)?).await?, [-16.0; 2]);
    Ok(())
}

#[wasm_bindgen_test]
async fn every_kind_of_argument_and_result_works() -> Result<()> {
    let (gpu, x) = open().await?;
    let (values, places) = x.topk(1, 0)?;
    assert_eq!((floats(&values).await?, places.read::<i32>()?.await?), (vec![3.0, 4.0], vec![1, 1]));
    assert_eq!(x.greater(2.5)?.read::<u8>()?.await?, [0, 0, 1, 1]);
    let halves =
        gpu.concat(&[x.sum(Some(&[1]), false)?, gpu.ones(&[1], DType::F32)?], 0)?.cast(DType::F16)?;
    assert_eq!(floats(&halves).await?, [3.0, 7.0, 1.0]);
    assert_eq!(
        floats(&gpu.r#where(&x.less(2)?, &x, -1)?.slice(&[-1], None, Some(&[-1]))?).await?,
        [-1.0, -1.0, 1.0, -1.0]
    );
    assert!((floats(&x.gelu(Some(Approximation::Tanh))?).await?[0] - 0.841192).abs() < 1e-6);

    let (image, mut padded) = (x.reshape(&[1, 1, 2, 2])?, Conv2dOptions::default());
    padded.padding = Padding::Ends([[0, 0], [1, 1]]);
    assert_eq!(floats(&image.conv2d(&image, None, &padded)?).await?, [14.0, 30.0, 14.0]);
    let mut seeded = RandomOptions::default();
    seeded.seed = Some(7);
    assert_eq!(floats(&gpu.rand(&[4], &seeded)?).await?, floats(&gpu.rand(&[4], &seeded)?).await?);
    Ok(())
}

#[wasm_bindgen_test]
async fn results_are_copies_and_clones_are_not() -> Result<()> {
    let (_, x) = open().await?;
    let (same, copy, lazy) = (x.clone(), x.reshape(&[2, 2])?, x.add(1)?);
    x.write(&[0.0_f32; 4])?;
    copy.assign(&copy.mul(2)?, None)?;
    assert_eq!(floats(&same).await?, [0.0; 4]);
    assert_eq!(
        (floats(&copy).await?, floats(&lazy).await?),
        (vec![2.0, 4.0, 6.0, 8.0], vec![2.0, 3.0, 4.0, 5.0])
    );
    Ok(())
}

#[wasm_bindgen_test]
async fn a_kernel_works_on_its_buffer_and_dropping_it_frees_that() -> Result<()> {
    let (gpu, x) = open().await?;
    let source = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) { data[i] *= 10; }";
    let (kernel, before) = (gpu.kernel(source, KernelOptions::default()).await?, x.neg()?);
    kernel.bind().buffer("data", &x.buffer()?)?.run([4, 1, 1])?;
    let flat = gpu.tensor_over(&x.buffer()?, &[4], DType::F32)?;
    assert_eq!(floats(&flat.add(&before.reshape(&[4])?)?).await?, [9.0, 18.0, 27.0, 36.0]);
    drop((x, before, flat));
    assert_eq!(gpu.stats().live_bytes, 0);
    Ok(())
}

#[wasm_bindgen_test]
async fn what_outlives_a_recording_is_filled_by_each_submit() -> Result<()> {
    let ((gpu, x), mut result) = (open().await?, None);
    let sequence = gpu.record(|| {
        result = Some(x.mul(2)?.sum(None, false)?.add(1)?);
        Ok(())
    })?;
    let result = result.unwrap();
    assert_eq!(code(floats(&result).await), Some(Code::InvalidState));
    for (value, total) in [(1.0_f32, 9.0), (2.0, 17.0)] {
        x.write(&[value; 4])?;
        sequence.submit()?;
        assert_eq!(floats(&result).await?, [total]);
    }
    Ok(())
}

#[wasm_bindgen_test]
async fn what_outlives_a_failed_recording_has_no_contents() -> Result<()> {
    let ((gpu, x), mut escaped) = (open().await?, None);
    let failed = gpu.record(|| {
        escaped = Some(x.sum(None, false)?.add(1)?);
        x.reshape(&[3]).map(drop)
    });
    assert_eq!(code(failed), Some(Code::InvalidArgument));
    assert_eq!(code(floats(&escaped.unwrap()).await), Some(Code::InvalidState));
    assert_eq!(floats(&x).await?, [1.0, 2.0, 3.0, 4.0]);
    Ok(())
}

#[wasm_bindgen_test]
async fn bad_input_is_refused_at_the_call() -> Result<()> {
    let ((gpu, x), (other, foreign)) = (open().await?, open().await?);
    assert_eq!(code(x.add(&foreign)), Some(Code::InvalidArgument));
    assert_eq!(code(gpu.concat(&[x.clone(), foreign.clone()], 0)), Some(Code::InvalidArgument));
    assert_eq!(code(x.read::<i32>()), Some(Code::InvalidArgument));
    assert_eq!(code(x.write(&[1.0_f32])), Some(Code::InvalidArgument));
    assert_eq!(code(gpu.tensor(&[1_u32, 2], &[3])), Some(Code::InvalidArgument));
    assert_eq!(code(gpu.zeros(&[1; 9], DType::F32)), Some(Code::Limit));
    assert_eq!(code(x.assign(&x, Some(&[i64::MAX]))), Some(Code::OutOfRange));
    let mut huge = Conv2dOptions::default();
    huge.padding = u32::MAX.into();
    let image = x.reshape(&[1, 1, 2, 2])?;
    assert_eq!(code(image.conv2d(&image, None, &huge)), Some(Code::Limit));
    other.dispose();
    assert_eq!(code(foreign.neg()), Some(Code::Disposed));
    assert_eq!(floats(&x).await?, [1.0, 2.0, 3.0, 4.0]);
    Ok(())
}

#[wasm_bindgen_test]
async fn prepare_compiles_what_a_body_would_run_and_changes_nothing() -> Result<()> {
    let ((gpu, x), mut escaped) = (open().await?, None);
    let forward = || x.matmul(&x)?.neg();
    let body = || {
        x.assign(0, None)?;
        escaped = Some(gpu.tensor(&[1.0_f32], &[1])?);
        Ok(vec![forward()?])
    };
    gpu.prepare(body, &PrepareOptions::default()).await?;
    let compiled = gpu.stats().pipelines_created;
    let y = forward()?;
    assert_eq!(floats(&y).await?, [-7.0, -10.0, -15.0, -22.0]);
    assert_eq!(gpu.stats().pipelines_created, compiled);
    assert_eq!(code(floats(&escaped.unwrap()).await), Some(Code::InvalidState));
    Ok(())
}

#[wasm_bindgen_test]
async fn gradients_pass_through_checkpoints_and_custom_rules_and_an_optimizer_follows_them() -> Result<()> {
    let (gpu, x) = open().await?;
    let parameters = std::slice::from_ref(&x);
    let (loss, gradients) = gpu.value_and_grad(parameters, |given| {
        let squares = gpu.checkpoint(|| given[0].add(0)?.square())?;
        let halved = |slope: &Tensor, _: &[Tensor], _: &Tensor| Ok(vec![Some(slope.mul(0.5)?)]);
        gpu.custom_grad(&[squares], |inputs| inputs[0].floor(), halved)?.sum(None, false)
    })?;
    assert_eq!((floats(&loss).await?, floats(&gradients[0]).await?), (vec![30.0], vec![1.0, 2.0, 3.0, 4.0]));
    let optimizer = gpu.sgd(parameters, &SgdOptions::default())?;
    optimizer.set_rate(0.5)?;
    optimizer.step(&gradients)?;
    assert_eq!(floats(&x).await?, [0.5, 1.0, 1.5, 2.0]);
    assert_eq!(code(gpu.grad(parameters, |given| given[0].exp())), Some(Code::InvalidArgument));
    Ok(())
}

#[wasm_bindgen_test]
async fn a_read_that_waits_for_a_new_kernel_outlives_the_context() -> Result<()> {
    let (gpu, x) = open().await?;
    let read = x.mul(2)?.read::<f32>()?;
    drop((gpu, x));
    assert_eq!(read.await?, [2.0, 4.0, 6.0, 8.0]);
    Ok(())
}

#[wasm_bindgen_test]
async fn a_signal_is_padded_by_the_second_pair_and_refuses_another_in_the_first() -> Result<()> {
    let (gpu, x) = open().await?;
    let (signal, weight) = (x.reshape(&[1, 1, 4])?, gpu.ones(&[1, 1, 1], DType::F32)?);
    let padded = |padding| {
        let mut options = Conv1dOptions::default();
        options.padding = padding;
        signal.conv1d(&weight, None, &options)
    };
    assert_eq!(floats(&padded(Padding::Ends([[0, 0], [2, 0]]))?).await?, [0.0, 0.0, 1.0, 2.0, 3.0, 4.0]);
    assert_eq!(floats(&padded(1.into())?).await?, [0.0, 1.0, 2.0, 3.0, 4.0, 0.0]);
    assert_eq!(code(padded(Padding::Ends([[2, 0], [0, 0]]))), Some(Code::InvalidArgument));
    Ok(())
}

#[wasm_bindgen_test]
async fn the_largest_window_of_attention_hides_no_key() -> Result<()> {
    let (gpu, _) = open().await?;
    let (zeros, v) =
        (gpu.tensor(&[0.0_f32; 3], &[1, 1, 3, 1])?, gpu.tensor(&[2.0_f32, 4.0, 6.0], &[1, 1, 3, 1])?);
    let mut options = AttentionOptions::default();
    (options.causal, options.window) = (true, Some(u32::MAX));
    assert_eq!(floats(&zeros.attention(&zeros, &v, &options)?.round()?).await?, [2.0, 3.0, 4.0]);
    Ok(())
}

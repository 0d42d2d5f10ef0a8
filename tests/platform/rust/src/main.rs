//! Prints the first output for a grey picture, through a crate that was written for Paddle: client MODEL CHANNELS SIDE
use paddle_inference::{config::model::Model, Predictor};

fn main() {
    let args: Vec<String> = std::env::args().collect();
    let (channels, side): (i32, i32) = (args[2].parse().unwrap(), args[3].parse().unwrap());
    let predictor = Predictor::builder(Model::dir(&args[1])).build();
    let input = predictor.input(&predictor.input_names().get(0).unwrap());
    input.reshape(&[1, channels, side, side]);
    input.copy_from_f32(&vec![0.5; (channels * side * side) as usize]);
    assert!(predictor.run());
    let output = predictor.output(&predictor.output_names().get(0).unwrap());
    let mut scores = vec![0.0; output.shape().iter().product::<i32>() as usize];
    assert!(output.copy_to_f32(&mut scores));
    println!("{:.4}", scores[0]);
}

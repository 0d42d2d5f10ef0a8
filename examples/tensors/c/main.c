/* Reads a pen stroke as a digit, with tensors that the run uses in place. Its argument is the model's folder. */
#include <paddle_c_api.h>

int main(int argc, char **argv)
{
    PD_AnalysisConfig *config = PD_NewAnalysisConfig();
    PD_SetModel(config, argc == 2 ? argv[1] : "", NULL);
    PD_Predictor *predictor = PD_NewPredictor(config);
    PD_DeleteAnalysisConfig(config);
    if (!predictor)
        return 1; /* a call that fails says why on stderr */

    PD_ZeroCopyTensor input = {0}, output = {0};
    PD_ZeroCopyTensorRename(&input, PD_GetInputName(predictor, 0));
    PD_ZeroCopyTensorRename(&output, PD_GetOutputName(predictor, 0));
    PD_BindZeroCopyInput(predictor, &input); /* runs now read and write these two in place */
    PD_BindZeroCopyOutput(predictor, &output);

    PD_ZeroCopyTensorReshape(&input, (int[]){1, 1, 28, 28}, 4);
    float *pixels = PD_ZeroCopyTensorMutableDataFloat(&input, (size_t)28 * 28);
    for (int y = 0; pixels && y < 28; y++)
        for (int x = 0; x < 28; x++)
            pixels[28 * y + x] = y >= 4 && y < 24 && (x == 13 || x == 14) ? 1 : 0;
    PD_ZeroCopyRun(predictor);
    const float *scores = PD_ZeroCopyTensorDataFloat(&output, NULL);
    if (scores)
        printf("a one, with probability %.2f\n", scores[1]);

    PD_DeletePredictor(predictor);
    PD_DestroyZeroCopyTensor(&input);
    PD_DestroyZeroCopyTensor(&output);
    return scores ? 0 : 1;
}

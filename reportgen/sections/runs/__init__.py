"""How much does an algorithm vary when it is trained again?"""
